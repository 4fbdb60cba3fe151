package io.sparkcosmos.schema;

import io.sparkcosmos.config.SerializationOptions.Inclusion;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;

/** Which members of an object an inclusion mode leaves out. An array keeps every element. */
public final class Omissions {
  private Omissions() {}

  public static boolean omits(Inclusion mode, DataType type, SpecializedGetters row, int ordinal) {
    if (mode == Inclusion.ALWAYS) {
      return false;
    }
    return row.isNullAt(ordinal)
        || (mode != Inclusion.NON_NULL && isEmpty(type, row, ordinal))
        || (mode == Inclusion.NON_DEFAULT && isZero(type, row, ordinal));
  }

  private static boolean isEmpty(DataType type, SpecializedGetters row, int ordinal) {
    return (type instanceof StringType && row.getUTF8String(ordinal).numBytes() == 0)
        || (type instanceof BinaryType && row.getBinary(ordinal).length == 0)
        || (type instanceof ArrayType && row.getArray(ordinal).numElements() == 0)
        || (type instanceof MapType && row.getMap(ordinal).numElements() == 0);
  }

  private static boolean isZero(DataType type, SpecializedGetters row, int ordinal) {
    if (type instanceof DecimalType decimal) {
      return ScalarForms.decimalAt(row, ordinal, decimal).signum() == 0;
    }
    return type instanceof NumericType
        ? ((Number) row.get(ordinal, type)).doubleValue() == 0
        : type instanceof BooleanType && !row.getBoolean(ordinal);
  }
}
