package io.sparkcosmos.schema;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Compares values in Spark's internal form, whose own equality differs between its row classes. */
public final class SparkValues {
  private SparkValues() {}

  public static @Nullable Object at(SpecializedGetters row, int ordinal, DataType type) {
    return row.isNullAt(ordinal) ? null : row.get(ordinal, type);
  }

  public static boolean same(DataType type, @Nullable Object left, @Nullable Object right) {
    return Objects.equals(keyOf(type, left), keyOf(type, right));
  }

  /** An object that is equal, with an equal hash code, for equal values. */
  public static @Nullable Object keyOf(DataType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    List<@Nullable Object> parts;
    if (type instanceof StructType struct) {
      parts = new ArrayList<>();
      for (int i = 0; i < struct.size(); i++) {
        DataType field = struct.fields()[i].dataType();
        parts.add(keyOf(field, at((InternalRow) value, i, field)));
      }
    } else if (type instanceof ArrayType array) {
      parts = keysOf(array.elementType(), (ArrayData) value);
    } else if (type instanceof MapType map) {
      parts = keysOf(map.keyType(), ((MapData) value).keyArray());
      parts.addAll(keysOf(map.valueType(), ((MapData) value).valueArray()));
    } else {
      return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
    }
    return parts;
  }

  private static List<@Nullable Object> keysOf(DataType type, ArrayData array) {
    List<@Nullable Object> keys = new ArrayList<>();
    for (int i = 0; i < array.numElements(); i++) {
      keys.add(keyOf(type, at(array, i, type)));
    }
    return keys;
  }
}
