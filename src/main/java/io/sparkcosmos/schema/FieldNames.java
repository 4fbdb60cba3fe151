package io.sparkcosmos.schema;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The stored names of a struct's fields, laid out to be matched without making a String. */
public final class FieldNames {
  private final Map<String, Integer> byName = new HashMap<>();
  private final String[] interned;
  private final byte[][] utf8;
  private final int[] table;

  public FieldNames(List<String> names) {
    // Jackson interns the names that it parses, so these compare by reference.
    interned = names.stream().map(String::intern).toArray(String[]::new);
    utf8 = new byte[names.size()][];
    table = new int[Integer.highestOneBit(names.size() + 1) * 4];
    Arrays.fill(table, -1);
    for (int position = 0; position < utf8.length; position++) {
      byName.put(interned[position], position);
      utf8[position] = names.get(position).getBytes(StandardCharsets.UTF_8);
      int slot = slot(utf8[position], 0, utf8[position].length);
      while (table[slot] >= 0) {
        slot = (slot + 1) & (table.length - 1);
      }
      table[slot] = position;
    }
  }

  /** The position of a name, or -1. */
  public int positionOf(String name) {
    return byName.getOrDefault(name, -1);
  }

  /** As {@link #positionOf(String)}, and quicker where the name is at the {@code likely} place. */
  public int positionOf(String name, int likely) {
    return likely < interned.length && interned[likely].equals(name) ? likely : positionOf(name);
  }

  /** The position of the name in {@code bytes[from, to)}, or -1. */
  public int positionOf(byte[] bytes, int from, int to) {
    for (int slot = slot(bytes, from, to);
        table[slot] >= 0;
        slot = (slot + 1) & (table.length - 1)) {
      byte[] name = utf8[table[slot]];
      if (Arrays.equals(name, 0, name.length, bytes, from, to)) {
        return table[slot];
      }
    }
    return -1;
  }

  private int slot(byte[] bytes, int from, int to) {
    int hash = 0;
    for (int i = from; i < to; i++) {
      hash = 31 * hash + bytes[i];
    }
    return (hash ^ (hash >>> 16)) & (table.length - 1);
  }
}
