package io.sparkcosmos.schema;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Top-level columns that are about a document rather than fields of it. */
public enum SpecialColumn {
  KEY("_key", DataTypes.StringType, "The id and partition key values, as JSON text"),
  RAW_BODY(
      "_rawBody", DataTypes.StringType, "The document with the service's fields, as JSON text"),
  ETAG("_etag", DataTypes.StringType, "The document's version (NoSQL)"),
  TIMESTAMP("_ts", DataTypes.LongType, "The time of the last write, in epoch seconds (NoSQL)"),
  RESCUED("_rescued", DataTypes.StringType, "What the schema has no place for, as JSON text"),
  EXTRA("_extra", DataTypes.StringType, "The fields that have no column, as JSON text");

  private final String column;
  private final String typeName;
  private final String comment;

  SpecialColumn(String column, DataType type, String comment) {
    this.column = column;
    this.typeName = type.typeName();
    this.comment = comment;
  }

  public String column() {
    return column;
  }

  public DataType type() {
    return DataType.fromDDL(typeName);
  }

  public String comment() {
    return comment;
  }

  /** Whether it is worked out from the whole document. The others are stored fields. */
  public boolean isComputed() {
    return this != ETAG && this != TIMESTAMP;
  }

  public boolean is(StructField field) {
    return field.name().equalsIgnoreCase(column)
        && !Tag.isRenamed(field)
        && (this != EXTRA || field.dataType() instanceof StringType);
  }

  public static StructField inferredExtra() {
    return Tag.EXTRA.on(DataTypes.createStructField(EXTRA.column, EXTRA.type(), true));
  }

  /** The schema without this column. */
  public StructType removedFrom(StructType schema) {
    return new StructType(
        Arrays.stream(schema.fields()).filter(field -> !is(field)).toArray(StructField[]::new));
  }

  /** A join can give a frame the column more than once. */
  public int[] ordinalsIn(StructType schema) {
    return IntStream.range(0, schema.size()).filter(i -> is(schema.fields()[i])).toArray();
  }

  public boolean isIn(StructType schema) {
    return Arrays.stream(schema.fields()).anyMatch(this::is);
  }

  public static Optional<SpecialColumn> of(StructField field) {
    return Arrays.stream(values()).filter(special -> special.is(field)).findFirst();
  }

  /** Whether a top-level column is anything but one stored field. */
  public static boolean isComputed(StructField field) {
    return Tag.DOCUMENT.isOn(field)
        || CarriedDocument.of(field).isPresent()
        || of(field).filter(SpecialColumn::isComputed).isPresent();
  }
}
