package io.sparkcosmos.origin;

import io.sparkcosmos.config.ReadOptions;
import io.sparkcosmos.config.Settings;
import io.sparkcosmos.connect.ContainerRef;
import io.sparkcosmos.schema.Encoding;
import io.sparkcosmos.schema.SpecialColumn;
import io.sparkcosmos.schema.Tag;
import io.sparkcosmos.store.ContainerInfo;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A read that rows came from.
 *
 * @param schema the columns that it gave
 * @param inferred whether they were meant to show whole documents
 * @param feedColumns those of them that are about a change, and no field of its document
 */
public record Source(
    ContainerRef container,
    ContainerInfo info,
    StructType schema,
    boolean inferred,
    Set<String> feedColumns)
    implements Serializable {

  public Settings settings() {
    return container.settings();
  }

  public Encoding encoding() {
    return Encoding.of(info.format(), settings());
  }

  /** Whether its rows are a query's results, which need not be documents as they are stored. */
  public boolean isQuery() {
    return settings().has(ReadOptions.CUSTOM_QUERY);
  }

  /** The columns that are fields of the documents. */
  public List<StructField> fields() {
    return Arrays.stream(schema.fields())
        .filter(field -> !SpecialColumn.isComputed(field) && !feedColumns.contains(field.name()))
        .toList();
  }

  /** The column for a top-level field. */
  public Optional<StructField> columnOf(String storedName) {
    return fields().stream().filter(field -> Tag.storedName(field).equals(storedName)).findFirst();
  }

  public Source with(Map<String, String> options) {
    return new Source(container.with(options), info, schema, inferred, feedColumns);
  }
}
