package io.sparkcosmos.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkcosmos.testing.Api;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import io.sparkcosmos.testing.TestSpark;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What a column shows can be used as it is, and a misfit is never taken for null. */
class ValuesAsShownTest {
  private static Dataset<Row> read(TestContainer container, String columns) {
    return container.read().schema(container.target().idField() + " string, " + columns).load();
  }

  @ContractTest(api = Api.MONGO)
  void mixedNumbersAddUpAndMixedDatesCompare(Target target) {
    Dataset<Row> rows =
        target
            .newContainer()
            .insert(
                "{id: 'a', d: {$numberDecimal: '1.50'}, big: 9007199254740993, at: {$date: '2020-05-01T00:00:00Z'}, v: {$numberDecimal: '1.50'}}",
                "{id: 'b', d: 2.25, big: 0.5, at: '', v: 'n/a'}",
                "{id: 'c', v: {$numberDouble: 'NaN'}, u: {$uuid: '00010203-0405-0607-0809-0a0b0c0d0e0f'}}")
            .read()
            .load();

    assertThat(Frames.rows(rows.selectExpr("sum(d)", "sum(big)")))
        .containsExactly("3.75|9007199254740993.5");
    assertThat(Frames.rows(rows.select("at", "v", "u")))
        .containsExactly(
            "2020-05-01T00:00:00.000Z|1.50|null",
            "null|NaN|00010203-0405-0607-0809-0a0b0c0d0e0f",
            "|n/a|null");
    Map.of(
            "at > '2030-01-01'", "",
            "at > '2020-01-01'", "a",
            "at = '2020-05-01T00:00:00.000Z'", "a",
            "at LIKE '2020-05%'", "a",
            "v IN ('1.50', 'NaN')", "ac",
            "v = '1.5'", "",
            "u = '00010203-0405-0607-0809-0a0b0c0d0e0f'", "c",
            "u LIKE '0001%'", "c")
        .forEach(
            (filter, ids) ->
                assertThat(String.join("", Frames.ids(rows.where(filter))))
                    .as(filter)
                    .isEqualTo(ids));
  }

  @ContractTest
  void aFilterOnAMisfitIsRightOrFails(Target target) {
    for (String misfit : List.of("19.99", "'n/a'", "[1]", "true")) {
      TestContainer container =
          target
              .newContainer("/id")
              .insert("{id: 'a', price: 10}", "{id: 'b', price: " + misfit + "}", "{id: 'c'}");
      Dataset<Row> rows = read(container, "price long");

      assertThat(Frames.ids(rows.where("price IS NULL"))).containsExactly("c");

      assertThat(Frames.ids(rows.where("price = 10"))).containsExactly("a");
      for (String filter :
          List.of(
              "price IS NOT NULL",
              "price != 19.99",
              "price > 5",
              "price > 19.5",
              "price != 10",
              "NOT price <=> 10",
              "coalesce(price, 0) = 0")) {
        assertThatThrownBy(() -> rows.where(filter).count())
            .as(misfit + ": " + filter)
            .hasMessageContaining("COSMOS_VALUE_DOES_NOT_FIT");
      }
    }
  }

  @ContractTest
  void aMisfitAboveAFieldOrInATimeIsNotNullEither(Target target) {
    TestContainer container =
        target.newContainer("/id").insert("{id: 'a', s: 'text', at: 'never'}");
    Dataset<Row> rows = read(container, "s struct<k: int>, at timestamp");

    for (String filter : List.of("s.k IS NULL", "at < '2020-01-01'")) {
      assertThatThrownBy(() -> rows.where(filter).count())
          .as(filter)
          .hasMessageContaining("COSMOS_VALUE_DOES_NOT_FIT");
    }
  }

  @ContractTest
  void declaredNamesMatchInAnyCase(Target target) {
    TestContainer container = target.newContainer("/id");
    Dataset<Row> loadedEmpty = read(container, "firstname string, home struct<zipcode: int>");
    container.insert(
        "{id: 'a', firstName: 'ada', Home: {zipCode: 1}}", "{id: 'b', firstName: 'bo'}");
    Dataset<Row> rows = read(container, "firstname string, home struct<zipcode: int>");

    for (Dataset<Row> frame : List.of(rows, loadedEmpty)) {
      assertThat(Frames.rows(frame)).containsExactly("a|ada|[1]", "b|bo|null");
      assertThat(Frames.ids(frame.where("firstname = 'ada' AND home.zipcode = 1")))
          .containsExactly("a");
      assertThat(Frames.rows(frame.selectExpr("max(firstname)"))).containsExactly("bo");
    }
    assertThat(Frames.plan(rows.where("firstname = 'ada'"))).contains("firstName");
    TestSpark.withSettings(
        Map.of("spark.sql.caseSensitive", "true"),
        () ->
            assertThat(Frames.rows(read(container, "firstname string")))
                .containsExactly("a|null", "b|null"));
  }

  @ContractTest
  void aDeclaredNameThatMatchesTwoFieldsIsAnError(Target target) {
    TestContainer container = target.newContainer("/id").insert("{id: 'a', userId: 1}");
    Dataset<Row> earlier = read(container, "userid int");
    container.insert("{id: 'b', UserID: 2}");

    assertThatThrownBy(() -> read(container, "userid int"))
        .hasMessageContainingAll("COSMOS_AMBIGUOUS_FIELD", "UserID and userId");
    assertThatThrownBy(earlier::collect).hasMessageContaining("COSMOS_AMBIGUOUS_FIELD");
    assertThat(Frames.rows(read(container, "userId int"))).containsExactly("a|1", "b|null");
  }

  @ContractTest
  void aCustomQueryHasTheColumnsThatItNames(Target target) {
    TestContainer container = target.newContainer("/id").insert("{id: 'a', n: 1, s: {k: 1.5}}");
    Map<String, String> columns =
        target.isMongo()
            ? Map.of(
                "{n: 5}", "_id:string,n:bigint,s:struct<k:double>",
                "[{$match: {n: 5}}, {$project: {_id: 0, n: 1, m: '$n', c: {$add: [1, 2]}}}]",
                    "c:string,m:bigint,n:bigint",
                "[{$match: {n: 5}}, {$group: {_id: '$n', total: {$sum: 1}}}]",
                    "_id:bigint,total:string",
                "[{$match: {n: 5}}, {$project: {s: 0}}, {$addFields: {t: 1}}]",
                    "_id:string,n:bigint,t:string",
                "[{$project: {n: 1, never: 1}}]", "_id:string,n:bigint,never:string")
            : Map.of(
                "SELECT * FROM c WHERE c.n = 5", "id:string,n:bigint,s:struct<k:double>",
                "SELECT TOP 5 d.n, d.s.k, d[\"id\"] AS key, CONCAT(d.id, ', FROM') label, d.n + 1 FROM root d WHERE d.n = 5",
                    "$1:string,k:double,key:string,label:string,n:bigint",
                "SELECT VALUE {\"a\": c.n, b: [1, 2]} FROM c WHERE c.n = 5", "a:bigint,b:string",
                "SELECT c.id, c._ts, c._etag FROM c", "id:string,_etag:string,_ts:bigint",
                "SELECT c.id, c._ts FROM c WHERE c.n = 5", "id:string,_ts:bigint",
                "SELECT c.n, c.never FROM c", "n:bigint,never:string");

    columns.forEach(
        (query, expected) ->
            assertThat(
                    container
                        .read()
                        .option("read.customQuery", query)
                        .load()
                        .schema()
                        .catalogString())
                .as(query)
                .isEqualTo("struct<" + expected + ">"));
    if (!target.isMongo()) {
      assertThat(
              container
                  .read()
                  .option("read.customQuery", "SELECT c._ts FROM c")
                  .load()
                  .first()
                  .getLong(0))
          .isPositive();
    }
  }
}
