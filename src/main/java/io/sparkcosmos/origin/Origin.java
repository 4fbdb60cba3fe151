package io.sparkcosmos.origin;

import io.sparkcosmos.schema.SpecialColumn;
import java.io.Serializable;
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
 * @param keepsId whether the documents are written under the ids that they were read with
 * @param refusesGuesses whether each row should have a document, so that without one it is rejected
 *     rather than have its types guessed
 */
public record Origin(
    Source source,
    boolean sameContainer,
    List<Link> links,
    int carried,
    List<Key> keys,
    boolean stream,
    boolean leavesOthersChanges,
    boolean mapsId,
    boolean keepsId,
    boolean refusesGuesses)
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

  /** Whether the column at an ordinal is one of the read's, just as it gave it. */
  public boolean gives(int ordinal) {
    return links.get(ordinal).history() == History.UNCHANGED;
  }

  /** Whether the input has every column of a read that was to show whole documents in them. */
  public static boolean hasAllColumns(Source source, List<Link> links) {
    Set<String> kept = new HashSet<>();
    links.forEach(link -> kept.add(link.column()));
    return source.inferred()
        && !SpecialColumn.EXTRA.isIn(source.schema())
        && source.fields().stream().allMatch(field -> kept.contains(field.name()));
  }
}
