package io.sparkcosmos.schema;

import java.util.EnumSet;
import java.util.Set;
import java.util.UUID;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;

/**
 * Marks in a Spark field's metadata that say how the column is stored, so that a write can restore
 * what a read saw. On an array or map they describe the innermost values. Tables keep field
 * metadata, so these keys are a stored format.
 */
public enum Tag {
  /** Text that is a JSON object, array, number or boolean stands for that value. */
  JSON("cosmos.json"),
  /** Text of 24 lower-case hex digits stands for an ObjectId. */
  OBJECT_ID("cosmos.objectId"),
  /** Text of a UUID, in lower case, stands for binary data of subtype 4. */
  UUID("cosmos.uuid"),
  /** Text of a time in UTC, to the millisecond, stands for a BSON date. */
  DATE("cosmos.date"),
  /** Text of a number that no integer or double is shown as stands for a Decimal128. */
  DECIMAL("cosmos.decimal"),
  /** The stored field may be spelled in another letter case. */
  ANY_CASE("cosmos.anyCase"),
  /** A long is stored in 32 bits where it fits. */
  INT32("cosmos.int32"),
  /** The column is the whole document, as JSON text. */
  DOCUMENT("cosmos.document");

  private static final String STORED_NAME = "cosmos.name";

  /** The tags that say what text stands for. */
  static final Set<Tag> OF_TEXT = EnumSet.of(JSON, OBJECT_ID, UUID, DATE, DECIMAL);

  private final String key;

  Tag(String key) {
    this.key = key;
  }

  public boolean isOn(StructField field) {
    return field.metadata().contains(key) && field.metadata().getBoolean(key);
  }

  public StructField on(StructField field) {
    return rebuilt(field, field.name(), builder(field).putBoolean(key, true));
  }

  public StructField off(StructField field) {
    return rebuilt(field, field.name(), builder(field).remove(key));
  }

  /** The document field that a column stands for. */
  public static String storedName(StructField field) {
    return isRenamed(field) ? field.metadata().getString(STORED_NAME) : field.name();
  }

  public static boolean isRenamed(StructField field) {
    return field.metadata().contains(STORED_NAME);
  }

  /** The same document field under another column name. */
  public static StructField renamed(StructField field, String column) {
    return rebuilt(field, column, builder(field).putString(STORED_NAME, storedName(field)));
  }

  /** The same column for another document field. */
  public static StructField storedAs(StructField field, String name) {
    return rebuilt(field, field.name(), builder(field).putString(STORED_NAME, name));
  }

  private static MetadataBuilder builder(StructField field) {
    return new MetadataBuilder().withMetadata(field.metadata());
  }

  private static StructField rebuilt(StructField field, String name, MetadataBuilder metadata) {
    return new StructField(name, field.dataType(), field.nullable(), metadata.build());
  }
}
