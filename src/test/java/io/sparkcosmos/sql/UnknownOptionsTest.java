package io.sparkcosmos.sql;

import static io.sparkcosmos.testing.TestJson.objects;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkcosmos.testing.Api;
import io.sparkcosmos.testing.Cleanup;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import io.sparkcosmos.testing.TestSpark;
import java.util.Map;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;

/** No option is passed over, wherever it is given. */
class UnknownOptionsTest {
  private static final String STORED = "{id: 'a', pk: 'p', n: 1, kept: true}";
  private static final String UPDATED = "{id: 'a', pk: 'p', n: 2, kept: true}";

  private static DataFrameWriter<Row> change(TestContainer items) {
    return change(items, "'a' AS $id, 'p' AS pk, 2 AS n");
  }

  private static DataFrameWriter<Row> change(TestContainer items, String columns) {
    String query = "SELECT " + columns.replace("$id", items.target().idField());
    return items.write(TestSpark.session().sql(query)).mode("append");
  }

  @ContractTest
  void anOperationUnderAnotherKeyNeverBecomesAReplace(Target target) {
    TestContainer items = target.newContainer("/pk").insert(STORED);

    assertThatThrownBy(() -> change(items).option("cosmos.write.operation", "update").save())
        .hasMessageContainingAll("COSMOS_UNKNOWN_OPTION", "Did you mean write.operation?");
    assertThat(items.documents()).isEqualTo(objects(STORED));

    for (String key : new String[] {"operationType", "spark.datasource.cosmos.write.operation"}) {
      items.upsert(STORED);
      change(items).option(key, "update").option("job", "7").option("ignoreOptions", "job").save();
      assertThat(items.documents()).as(key).isEqualTo(objects(UPDATED));
    }
  }

  @ContractTest
  void anOperationInTheSessionFailsAWriteThatGivesNone(Target target) {
    TestContainer items = target.newContainer("/pk").insert(STORED);
    Map.of(
            "spark.datasource.cosmos.write.operation", "update",
            "spark.cosmos.write.strategy", "ItemPatch",
            "spark.mongodb.write.operationType", "update")
        .forEach(
            (key, value) ->
                TestSpark.withSettings(
                    Map.of(key, value),
                    () -> {
                      items.upsert(STORED);
                      assertThatThrownBy(() -> change(items).save())
                          .hasMessageContainingAll("COSMOS_INVALID_OPTION", "Move it to the call");
                      assertThat(items.read().load().first().<Long>getAs("n")).isEqualTo(1);

                      change(items).option("write.operation", "update").save();
                      assertThat(items.documents()).isEqualTo(objects(UPDATED));
                    }));
  }

  @ContractTest
  void whatACatalogCannotPassOnFailsTheStatementsThatDependOnIt(Target target) {
    TestContainer items = target.newContainer("/pk").insert(STORED);
    Sql sql = Sql.inCatalog(items);
    sql.session().conf().set("spark.sql.catalog.cosmos.write.operation", "update");
    sql.session().conf().set("spark.sql.catalog.cosmos.defaultTtlInSeconds", "60");
    String insert = "INSERT INTO $c ($id, pk, n, kept) VALUES ('a', 'p', 2, NULL)";

    sql.refuses(insert, "write.operation", "never inherited");
    sql.refuses("CREATE TABLE $db.other (n int)", "defaultTtlInSeconds", "never inherited");
    assertThat(items.sibling("other").exists()).isFalse();
    assertThat(items.documents()).isEqualTo(objects(STORED));

    sql.run("ALTER TABLE $c SET TBLPROPERTIES (write.operation = 'update')");
    sql.run(insert);
    assertThat(items.documents()).isEqualTo(objects(UPDATED));
  }

  @ContractTest
  void aTableTakesAnUnknownPropertyOnlyAsAListedNote(Target target) {
    TestContainer items = target.absentContainer();
    Sql sql = Sql.inCatalog(items);

    sql.refuses("CREATE TABLE $c TBLPROPERTIES (defaultTtl = 60)", "mean defaultTtlInSeconds?");
    assertThat(items.exists()).isFalse();
    sql.run("CREATE TABLE $c TBLPROPERTIES (team = 'sales', ignoreOptions = 'team, tag.*')");
    sql.run("ALTER TABLE $c SET TBLPROPERTIES (tag.tier = 'gold')");
    sql.refuses("ALTER TABLE $c SET TBLPROPERTIES (defaultTtl = 60)", "COSMOS_UNKNOWN_OPTION");
    assertThat(sql.properties()).containsKeys("team", "tag.tier").doesNotContainKey("defaultTtl");
  }

  @ContractTest(on = Target.GATEWAY)
  void aSessionTablesPropertiesAreObeyedOrRefused(Target target) {
    TestContainer items = target.newContainer("/pk").insert(STORED);
    String create =
        "CREATE TABLE linked (id string, pk string, n int) USING cosmos OPTIONS (database '$db', container 'items'";
    Sql sql = Sql.plain(items);
    AutoCloseable drop = () -> sql.run("DROP TABLE IF EXISTS linked");
    Cleanup.afterTest(drop);

    sql.refuses(create + ") TBLPROPERTIES (defaultTtl = 60)", "mean defaultTtlInSeconds?");
    sql.refuses(create + ", writeOperation 'update')", "mean write.operation?");
    sql.run(create + ") COMMENT 'mine'");
    sql.refuses("ALTER TABLE linked SET TBLPROPERTIES (defaultTtl = 60)", "COSMOS_UNKNOWN_OPTION");

    // A session that has never met the connector cannot be asked.
    Sql.plain(items).run("ALTER TABLE linked SET TBLPROPERTIES (write.operation = 'update')");
    String insert = "INSERT INTO linked VALUES ('a', 'p', 2)";
    if (TestSpark.isSpark4()) {
      sql.run(insert);
      assertThat(items.documents()).isEqualTo(objects(UPDATED));
    } else {
      Sql.plain(items).refuses(insert, "among its OPTIONS");
      Sql.plain(items).refuses("SELECT * FROM linked", "among its OPTIONS");
      assertThat(items.documents()).isEqualTo(objects(STORED));
    }
  }

  @ContractTest(on = Target.GATEWAY)
  void anOptionCannotRedirectAStatement(Target target) {
    TestContainer items = target.newContainer().insert(STORED);

    Sql.extended(items)
        .refuses("COSMOS CLEAR CONTAINER $c OPTIONS (container 'other')", "disagrees");
    assertThat(items.count()).isEqualTo(1);
  }

  @ContractTest(api = Api.MONGO)
  void mongoSparksOptionsDoWhatTheyDoThere(Target target) {
    TestContainer items = target.newContainer().insert(STORED, "{id: 'b', n: 5, at: {x: 1}}");
    assertThat(
            TestSpark.session()
                .read()
                .format("cosmos")
                .option("spark.mongodb.connection.uri", target.connectionString())
                .option("database", items.database())
                .option("collection", items.name())
                .option("aggregation.pipeline", "{'$match': {'n': {'$gt': 2}}}")
                .load()
                .select("_id")
                .collectAsList())
        .extracting(row -> row.getString(0))
        .containsExactly("b");

    Map<String, String> updateOnly = Map.of("operationType", "update", "upsertDocument", "false");
    change(items, "'none' AS $id, 1 AS n").options(updateOnly).save();
    change(items, "5L AS n, named_struct('y', 2) AS at")
        .options(updateOnly)
        .option("idFieldList", "n")
        .save();
    change(items, "'c' AS $id, 3 AS n").option("operationType", "update").save();
    change(items, "'a' AS $id, 2 AS n, boolean(NULL) AS kept")
        .option("operationType", "update")
        .option("ignoreNullValues", true)
        .save();

    assertThat(items.documents())
        .isEqualTo(objects(UPDATED, "{id: 'b', n: 5, at: {y: 2}}", "{id: 'c', n: 3}"));
  }
}
