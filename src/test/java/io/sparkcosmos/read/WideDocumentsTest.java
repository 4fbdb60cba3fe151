package io.sparkcosmos.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestJson;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Documents with more names than a schema can have. */
class WideDocumentsTest {
  private static String members(Stream<String> names, String value) {
    return names.map(name -> name + ":" + value).collect(joining(","));
  }

  private static Stream<String> names(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i);
  }

  @ContractTest
  void theWidestObjectsBecomeMapsAndTheOthersStayStructs(Target target) {
    String objects = members(names("o", 100), "{" + members(names("f", 900), "1") + "}");
    Dataset<Row> frame =
        target.newContainer().insert("{id: 'a', pk: 1, at: {x: 2}, " + objects + "}").read().load();

    assertThat(frame.select("at", "o99").schema().catalogString())
        .isEqualTo("struct<at:struct<x:bigint>,o99:map<string,bigint>>");
    Row row = frame.first();
    assertThat(names("o", 100).mapToInt(name -> row.getJavaMap(row.fieldIndex(name)).size()).sum())
        .isEqualTo(90_000);
  }

  @ContractTest
  void anObjectWhoseNamesShareOneHashCodeIsReadWhole(Target target) {
    String object = members(TestJson.namesOfOneHash(15).stream(), "1");
    Dataset<Row> frame =
        target.newContainer().insert("{id: 'a', pk: 1, o: {" + object + "}}").read().load();

    assertThat(Frames.rows(frame.selectExpr("size(o)"))).containsExactly("32768");
  }
}
