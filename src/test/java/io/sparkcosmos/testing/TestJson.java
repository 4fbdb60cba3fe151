package io.sparkcosmos.testing;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** JSON for tests, which may use single quotes and unquoted names: <code>{id: 'a'}</code>. */
public final class TestJson {
  public static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
          .build();

  private TestJson() {}

  /** 2 to this power names, all with one {@link String#hashCode}. */
  public static List<String> namesOfOneHash(int power) {
    return power == 0
        ? List.of("")
        : namesOfOneHash(power - 1).stream()
            .flatMap(name -> Stream.of(name + "Aa", name + "BB"))
            .toList();
  }

  public static JsonNode parse(String json) {
    try {
      return MAPPER.readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(e);
    }
  }

  public static ObjectNode object(String json) {
    return (ObjectNode) parse(json);
  }

  public static List<ObjectNode> objects(String... json) {
    return Arrays.stream(json).map(TestJson::object).toList();
  }
}
