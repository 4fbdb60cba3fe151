package io.sparkcosmos.origin;

import io.sparkcosmos.config.ReadOptions;
import io.sparkcosmos.config.ReadOptions.ConversionMode;
import io.sparkcosmos.config.WriteOptions.Operation;
import io.sparkcosmos.error.ConnectorException;
import io.sparkcosmos.error.ErrorCode;
import io.sparkcosmos.origin.Origin.History;
import io.sparkcosmos.schema.DocumentFormat;
import io.sparkcosmos.schema.Extras;
import io.sparkcosmos.schema.SpecialColumn;
import io.sparkcosmos.schema.Tag;
import io.sparkcosmos.schema.TextColumn;
import io.sparkcosmos.schema.Value;
import io.sparkcosmos.schema.ValueBuilder;
import io.sparkcosmos.schema.WriteRules;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Makes a row's document from its columns and the document that it was read from. One thread. */
public final class RowOverlay {
  private final Origin origin;
  private final StructType schema;
  private final WriteRules rules;
  private final StructOverlay columns;
  private final Extras extras;
  private final DocumentFormat readFormat;
  private final ValueBuilder out;
  private final int extraColumn;
  private final int[] joinedExtraColumns;
  private final boolean rescues;
  private final boolean hasAllColumns;

  /** A read that gave whole documents in a column has no fields outside its columns. */
  private final boolean packed;

  /** For the columns of {@code schema} at {@code ordinals}. */
  public RowOverlay(Origin origin, StructType schema, int[] ordinals, WriteRules rules) {
    this.origin = origin;
    this.schema = schema;
    this.rules = rules;
    Source source = origin.source();
    rescues = SpecialColumn.RESCUED.isIn(schema);
    boolean lenient =
        rescues || source.settings().get(ReadOptions.CONVERSION_MODE) == ConversionMode.RELAXED;
    columns =
        StructOverlay.ofDocument(
            schema, ordinals, origin, new Overlay.Context(source.encoding(), rules, lenient));
    readFormat = source.info().format();
    extras = new Extras(source.schema(), readFormat);
    out = rules.format().newBuilder();
    int[] all = SpecialColumn.EXTRA.ordinalsIn(schema);
    extraColumn =
        Arrays.stream(all)
            .filter(i -> origin.links().get(i).column() != null)
            .findFirst()
            .orElse(Origin.NONE);
    joinedExtraColumns = Arrays.stream(all).filter(i -> i != extraColumn).toArray();
    hasAllColumns =
        Origin.hasAllColumns(source, origin.links())
            && (origin.carried() != Origin.NONE || !source.isQuery());
    packed =
        Arrays.stream(source.schema().fields())
            .anyMatch(
                field ->
                    Tag.DOCUMENT.isOn(field)
                        || (source.inferred() && SpecialColumn.RAW_BODY.is(field)));
  }

  /**
   * The row's document, for an operation.
   *
   * @param stored null if the row's document was not found
   * @param writeBack whether the row goes to that very document
   */
  public Value document(
      InternalRow row, @Nullable Value stored, Operation operation, boolean writeBack) {
    if (stored == null) {
      refuseGuesses(row, operation);
    }
    boolean carried = origin.carried() != Origin.NONE;
    boolean extraIsAsRead =
        stored != null
            && extraColumn != Origin.NONE
            && origin.links().get(extraColumn).history() == History.UNCHANGED
            && (carried || writeBack);
    String extra =
        extraColumn == Origin.NONE || extraIsAsRead || row.isNullAt(extraColumn)
            ? null
            : row.getUTF8String(extraColumn).toString();
    Value base = withExtra(stored == null ? readFormat.parse("{}") : stored, extra);
    boolean replaces = operation == Operation.REPLACE;
    boolean keepsExtra =
        extraIsAsRead
            || extra != null
            || rescues
            || (!replaces
                && !packed
                && (writeBack || (hasAllColumns && extraColumn == Origin.NONE)));
    boolean whole = operation.creates() && !operation.patches();
    boolean sets = operation == Operation.UPDATE || operation == Operation.MERGE;
    boolean spellsNulls = stored == null || !(whole || (sets && writeBack));
    boolean trusts =
        keepsExtra
            && !spellsNulls
            && (writeBack
                ? carried || origin.leavesOthersChanges()
                : carried && rules.includeNulls());
    Policy policy =
        new Policy(keepsExtra, spellsNulls, replaces && !rescues, writeBack && !replaces, trusts);
    boolean takesExtra = whole || replaces || (sets && !writeBack);
    Value document =
        out.build(
            fields -> columns.writeFields(row, base, keepsExtra && takesExtra, policy, fields));
    for (int ordinal : joinedExtraColumns) {
      if ((takesExtra || sets) && !row.isNullAt(ordinal)) {
        Value joined = Extras.parse(row.getUTF8String(ordinal).toString(), rules.format());
        document = Extras.addedTo(document, joined, rules.format());
      }
    }
    return document;
  }

  private Value withExtra(Value stored, @Nullable String extra) {
    if (extra == null || extra.equals(extras.textOf(stored))) {
      return stored;
    }
    Value fields = Extras.parse(extra, readFormat);
    // A query may show only some of a document's extra fields.
    return origin.source().isQuery() && origin.sameContainer()
        ? Extras.addedTo(stored, fields, readFormat)
        : extras.replacedIn(stored, fields);
  }

  /** A stream must go on when a document has been deleted since its change. */
  private void refuseGuesses(InternalRow row, Operation operation) {
    boolean stores =
        operation.creates() || (operation != Operation.DELETE && !origin.sameContainer());
    if (origin.stream() || rescues || !stores) {
      return;
    }
    for (int i = 0; i < schema.size(); i++) {
      StructField column = schema.fields()[i];
      if (Tag.AMBIGUOUS.isOn(column)
          && column.dataType() instanceof StringType
          && !row.isNullAt(i)
          && TextColumn.of(column, readFormat).meaning(row.getUTF8String(i).toString()) != null) {
        throw new ConnectorException(
            ErrorCode.ORIGIN_UNKNOWN,
            "Its document was not found in "
                + origin.source().info().name()
                + ", so it is not known whether column "
                + column.name()
                + " was text there. Change ids after cache() or a checkpoint, not before, or select"
                + " _rescued when you read.");
      }
    }
  }
}
