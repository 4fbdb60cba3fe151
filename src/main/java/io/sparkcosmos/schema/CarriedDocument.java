package io.sparkcosmos.schema;

import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.StructField;

/** A column that no user sees, in which a row carries its document from a read to a write. */
public enum CarriedDocument {
  WHOLE("cosmos:document"),
  /** At least the id, the partition key and the fields of the columns that are read. */
  PARTIAL("cosmos:fields");

  private final String column;

  CarriedDocument(String column) {
    this.column = column;
  }

  /** The column's name. It holds {@link DocumentFormat#toBytes}. */
  public String column() {
    return column;
  }

  public static Optional<CarriedDocument> of(StructField field) {
    return field.dataType() instanceof BinaryType
        ? Arrays.stream(values()).filter(kind -> kind.column.equals(field.name())).findFirst()
        : Optional.empty();
  }
}
