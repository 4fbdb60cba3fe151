package io.sparkcosmos.read;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparkcosmos.schema.Tag;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.SharedData;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import io.sparkcosmos.testing.TestJson;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Real documents read in each pack mode with no other option, and the rows hold all that was
 * stored.
 */
class SharedDataTest {
  private static final Comparator<JsonNode> BY_VALUE =
      (left, right) ->
          left.isNumber() && right.isNumber()
              ? left.decimalValue().compareTo(right.decimalValue())
              : left.equals(right) ? 0 : 1;

  @ContractTest(on = {Target.GATEWAY, Target.MONGOD, Target.NOSQL_ACCOUNT, Target.MONGO_ACCOUNT})
  void everySetReadsWhole(Target target) {
    for (SharedData set : SharedData.values()) {
      List<String> documents = set.documents();
      TestContainer container = target.newContainer("/id").insert(documents);
      Map<String, JsonNode> stored = new HashMap<>();
      documents.stream()
          .map(TestJson::parse)
          .forEach(document -> stored.put(document.get("id").asText(), withoutNulls(document)));
      for (String mode : List.of("nested", "unpacked", "packed")) {
        Dataset<Row> frame = container.read().option("read.packMode", mode).load();
        assertThat(frame.collectAsList()).hasSameSizeAs(documents);
        for (Row row :
            frame
                .selectExpr("to_json(struct(*), map('ignoreNullFields', 'false'))", "_rescued")
                .collectAsList()) {
          ObjectNode document =
              restored(TestJson.parse(row.getString(0)), row.getString(1), frame.schema());
          JsonNode expected = stored.get(document.get("id").asText());
          assertThat(withoutNulls(document).equals(BY_VALUE, expected))
              .as("%s %s: %s should be %s", set, mode, document, expected)
              .isTrue();
        }
      }
    }
  }

  /** Puts a row together again as the docs describe, without the connector's writer. */
  private static ObjectNode restored(JsonNode row, String rescued, StructType schema) {
    ObjectNode document =
        (ObjectNode)
            (row.has("data") && Tag.DOCUMENT.isOn(schema.apply("data"))
                ? TestJson.parse(row.get("data").asText())
                : untagged(row, schema, false));
    document.remove("_extra");
    if (rescued != null) {
      merge(document, TestJson.parse(rescued));
    }
    return document.has("_id") ? document.set("id", document.remove("_id")) : document;
  }

  private static JsonNode untagged(JsonNode value, DataType type, boolean json) {
    if (type instanceof StructType struct && value.isObject()) {
      ObjectNode object = TestJson.MAPPER.createObjectNode();
      for (StructField field : struct.fields()) {
        object.set(
            Tag.storedName(field),
            untagged(value.get(field.name()), field.dataType(), Tag.JSON.isOn(field)));
      }
      return object;
    }
    if (type instanceof ArrayType array && value.isArray()) {
      ArrayNode elements = TestJson.MAPPER.createArrayNode();
      value.forEach(element -> elements.add(untagged(element, array.elementType(), json)));
      return elements;
    }
    return json
            && value.isTextual()
            && value.asText().matches("(?s)[\\[{].*|true|false|-?\\d+(\\.\\d*[1-9])?")
        ? TestJson.parse(value.asText())
        : value;
  }

  private static void merge(ObjectNode into, JsonNode rescued) {
    for (var field : rescued.properties()) {
      if (field.getValue().isObject() && into.get(field.getKey()) instanceof ObjectNode inner) {
        merge(inner, field.getValue());
      } else {
        into.set(field.getKey(), field.getValue());
      }
    }
  }

  /** A column shows a missing field as null. */
  private static JsonNode withoutNulls(JsonNode value) {
    if (value instanceof ObjectNode object) {
      object.properties().removeIf(field -> field.getValue().isNull());
    }
    value.forEach(SharedDataTest::withoutNulls);
    return value;
  }
}
