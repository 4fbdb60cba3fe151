package io.sparkcosmos.sql;

import static org.apache.commons.codec.digest.DigestUtils.sha256Hex;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparkcosmos.config.Settings;
import io.sparkcosmos.connect.ContainerRef;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.CrashingFiles;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.io.TempDir;

class DefinitionsTest {
  private static final String PATH = "spark.sql.catalog.cosmos.catalog.definitionsPath";
  private static final String CREATE =
      "CREATE TABLE $c (n int) TBLPROPERTIES (write.operation = 'create')";
  private static final String DECLARED = "[n|int|null] create";

  @TempDir Path directory;

  @ContractTest
  void aCrashAtAnyStepLeavesTheOldDefinitionOrTheNew(Target target) {
    Sql sql = Sql.inCatalog(target.absentContainer());
    sql.session().conf().set(PATH, CrashingFiles.at(directory, sql.session()));

    assertThat(statesAfterCrashes(sql, CREATE)).containsExactlyInAnyOrder("absent", DECLARED);
    assertThat(statesAfterCrashes(sql, CREATE, "ALTER TABLE $c ADD COLUMN m int"))
        .containsExactlyInAnyOrder(DECLARED, "[n|int|null, m|int|null] create");
    assertThat(statesAfterCrashes(sql, CREATE, "DROP TABLE $c")).containsExactly("absent");
  }

  /** Crashes the last statement at each of its steps, and then lets it finish. */
  private static Set<String> statesAfterCrashes(Sql sql, String... statements) {
    Set<String> states = new HashSet<>();
    int last = statements.length - 1;
    boolean crashed = true;
    for (int changes = 0; crashed; changes++) {
      sql.run("DROP TABLE IF EXISTS $c");
      List.of(statements).subList(0, last).forEach(sql::run);
      crashed = CrashingFiles.crashesAfter(changes, () -> sql.run(statements[last]));
      assertThat(crashed || changes > 0).as("crashed at least once").isTrue();
      states.add(
          sql.container().exists()
              ? sql.run("DESCRIBE $c") + " " + sql.properties().get("write.operation")
              : "absent");
    }
    return states;
  }

  /** The sample has properties that were notes when it was written, and must stay notes. */
  @ContractTest
  void aDefinitionOfVersion1OpensWhole(Target target) throws IOException {
    TestContainer items = target.newContainer().insert("{id: 'a', pk: 'p', n: 'many'}");
    ObjectNode sample =
        (ObjectNode) new ObjectMapper().readTree(getClass().getResource("definition-v1.json"));
    sample.put(
        "instance", ContainerRef.of(Settings.EMPTY.with(items.options())).describe().instance());
    Path file =
        directory.resolve(
            Path.of("cosmos", sha256Hex(items.database()), sha256Hex("items") + ".json"));
    // Through Hadoop, since that release left a checksum beside the file.
    try (var out =
        FileSystem.getLocal(new Configuration())
            .create(new org.apache.hadoop.fs.Path(file.toUri()))) {
      new ObjectMapper().writeValue((java.io.OutputStream) out, sample);
    }
    Sql sql = Sql.inCatalog(items);
    sql.session().conf().set(PATH, directory.toString());

    assertThat(sql.run("SELECT * FROM $c")).containsExactly("p|null|null");
    sql.run("ALTER TABLE $c ADD COLUMN $id string");
    sql.run("ALTER TABLE $c SET TBLPROPERTIES (read.maxItemCount = 5)");
    sql.run("ALTER TABLE $c UNSET TBLPROPERTIES (defaultTtl)");
    sql.run("INSERT INTO $c VALUES ('p', NULL, 2, 'a')");

    assertThat(sql.run("SELECT n FROM $c")).containsExactly("2");
    assertThat(sql.run("DESCRIBE EXTENDED $c")).contains("day|date|due", "Comment|mine|");
    assertThat(sql.properties())
        .containsKeys("team", "operationType", "replaceWhere", "read.maxItemCount")
        .doesNotContainKey("defaultTtl");
    try (var files = Files.list(file.getParent())) {
      assertThat(files).containsExactly(file);
    }
  }
}
