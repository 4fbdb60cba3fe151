package io.sparkcosmos.origin;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * How some rows of a write came from a read, and what they carry to find their documents again.
 * Ordinals beyond the input's own columns are columns that were added for this.
 *
 * @param sameContainer whether the write goes to the container that was read
 * @param links one for each column of the input
 * @param carried the ordinal of the document as it was read, or {@link #NONE}
 * @param keys without that, the ordinals of the columns that show its id and key, the id's first
 * @param stream whether the rows are changes, so that a write to their container comes round again
 * @param leavesOthersChanges whether an unchanged column leaves its field as it is now, even if
 *     another writer has changed it since the read
 * @param mapsId whether the source's id field, if the target's is another, becomes the target's
 */
public record Origin(
    Source source,
    boolean sameContainer,
    List<Link> links,
    int carried,
    List<Key> keys,
    boolean stream,
    boolean leavesOthersChanges,
    boolean mapsId)
    implements Serializable {
  public static final int NONE = -1;

  /** What became of a column between the read and the write. */
  public enum History {
    /** It is what the read gave. */
    UNCHANGED,
    /** It may be, or may have been worked out from that. */
    DERIVED,
    /** It has nothing to do with what the read gave. */
    ASSIGNED,
    /** It is only the null with which a union fills in for another input's column. */
    FILLED
  }

  /** A column of the input, and the read's column that it is to be compared with, if any. */
  public record Link(@Nullable String column, History history) implements Serializable {}

  /** A column at {@code ordinal}, named as its field is stored. */
  public record Key(int ordinal, StructField field) implements Serializable {}

  /** Whether the input still has every column of a read that showed whole documents. */
  public static boolean hasAllColumns(Source source, List<Link> links) {
    Set<String> kept = new HashSet<>();
    links.forEach(link -> kept.add(link.column()));
    return source.inferred()
        && Arrays.stream(source.schema().fields()).allMatch(field -> kept.contains(field.name()));
  }
}
