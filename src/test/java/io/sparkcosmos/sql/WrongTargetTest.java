package io.sparkcosmos.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkcosmos.testing.Cleanup;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.io.TempDir;

/** Ways in which Spark could carry a job to more than it names, or drop what it asks for. */
class WrongTargetTest {
  private static final String[] DOCUMENTS = {"{id: 'a', pk: 'p'}", "{id: 'b', pk: 'q'}"};

  private static Dataset<Row> row(Sql sql) {
    return sql.session().sql("SELECT 'n' " + sql.container().target().idField() + ", 'p' pk");
  }

  /** A session whose default container is {@code other}, with a table on another. */
  private static Sql withTable(TestContainer other, String rest) {
    Sql sql = Sql.plain(other.sibling("linked").create().insert(DOCUMENTS));
    sql.session().conf().set("spark.datasource.cosmos.database", other.database());
    sql.session().conf().set("spark.datasource.cosmos.container", other.name());
    sql.run("CREATE TABLE aimed ($id STRING, pk STRING) USING cosmos " + rest);
    AutoCloseable drop = () -> sql.run("DROP TABLE IF EXISTS aimed");
    Cleanup.afterTest(drop);
    return sql;
  }

  @ContractTest(on = {Target.GATEWAY, Target.MONGOD})
  void noWriteFallsBackOnTheSessionsContainer(Target target, @TempDir Path folder) {
    TestContainer other = target.newContainer().insert(DOCUMENTS);
    Sql sql = withTable(other, "OPTIONS (container 'linked')");

    assertThatThrownBy(() -> row(sql).write().format("cosmos").mode("overwrite").save("linked"))
        .hasMessageContaining("take no path");
    sql.refuses("CREATE TABLE alike LIKE aimed", "same container");
    if (sql.session().version().startsWith("3.")) {
      Dataset<Row> stream = sql.session().readStream().format("cosmos").load();
      assertThatThrownBy(
              () ->
                  stream
                      .writeStream()
                      .format("cosmos")
                      .option("checkpointLocation", folder.toString())
                      .trigger(Trigger.AvailableNow())
                      .toTable("aimed")
                      .awaitTermination())
          .hasMessageContaining("another container");
    }

    assertThatThrownBy(
            () -> row(sql).write().format("cosmos").mode("overwrite").saveAsTable("aimed"))
        .hasMessageContaining("another container");

    assertThatThrownBy(
            () ->
                row(sql)
                    .write()
                    .format("cosmos")
                    .option("container", "linked")
                    .saveAsTable("fresh"))
        .hasMessageContaining("another container");

    assertThat(other.ids()).containsExactly("a", "b");
    assertThat(sql.container().ids()).containsExactly("a", "b");
  }

  @ContractTest(on = {Target.GATEWAY, Target.MONGOD})
  void anOverwriteOfAPartEmptiesNoOther(Target target) {
    Sql sql = withTable(target.newContainer(), "OPTIONS (container 'linked') PARTITIONED BY (pk)");
    String query = target.isMongo() ? "{pk: \"p\"}" : "SELECT * FROM c WHERE c.pk = \"p\"";
    sql.run(
        "CREATE TEMPORARY VIEW part USING cosmos OPTIONS (container 'linked', read.customQuery '"
            + query
            + "')");

    sql.refuses("INSERT OVERWRITE part VALUES ('n', 'p')", "read.customQuery");
    assertThatThrownBy(
            () ->
                row(sql)
                    .write()
                    .option("partitionOverwriteMode", "dynamic")
                    .mode("overwrite")
                    .insertInto("aimed"))
        .hasMessageContaining("partitionOverwriteMode=static");

    assertThat(sql.container().ids()).containsExactly("a", "b");
  }

  @ContractTest(on = Target.GATEWAY)
  void optionsThatWouldDoNothingAreRefused(Target target, @TempDir Path folder) {
    TestContainer items = target.newContainer().insert(DOCUMENTS);
    for (Map<String, String> options :
        List.of(
            Map.of("changeFeed.batchCheckpointLocation", folder.toString()),
            Map.of("changeFeed.enabled", "true", "checkpointLocation", folder.toString()),
            Map.of("sync.blockColumns", "pk"))) {
      assertThatThrownBy(() -> items.read().options(options).load().collect())
          .as(options.toString())
          .hasMessageContaining("COSMOS_INVALID_OPTION");
    }
    Sql.plain(items)
        .refuses(
            "CREATE TABLE timed USING cosmos OPTIONS (database '$db', container 'items', defaultTtlInSeconds 60)",
            "defaultTtlInSeconds");
    Sql catalog = Sql.inCatalog(items.sibling("made"));
    assertThatThrownBy(
            () ->
                row(catalog)
                    .writeTo("cosmos." + items.database() + ".made")
                    .option("write.createContainer", "ifNeeded")
                    .option("defaultTtlInSeconds", "60")
                    .create())
        .hasMessageContaining("table property");
    assertThat(catalog.container().exists()).isFalse();
  }

  @ContractTest(on = Target.GATEWAY)
  void aBatchThatIsOnlyPrintedKeepsItsCheckpoint(Target target, @TempDir Path folder) {
    DataFrameReader feed =
        target
            .newContainer()
            .insert(DOCUMENTS)
            .read()
            .option("changeFeed.enabled", true)
            .option("changeFeed.batchCheckpointLocation", folder.toString());
    Dataset<Row> batch = feed.load();

    batch.count();
    batch.write().format("console").save();

    assertThat(feed.load().count()).isEqualTo(2);
  }
}
