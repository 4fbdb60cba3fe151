package io.sparkcosmos.table;

import io.sparkcosmos.error.ConnectorException;
import io.sparkcosmos.error.ErrorCode;
import io.sparkcosmos.schema.SpecialColumn;
import io.sparkcosmos.write.RowLevelWrite;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.DeltaWriteBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperation.Command;
import org.apache.spark.sql.connector.write.SupportsDelta;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * An UPDATE, DELETE or MERGE. Spark finds the rows by an ordinary read, so the whole condition
 * holds whether or not it can be pushed.
 */
record RowOperation(CosmosTable table, Command command) implements SupportsDelta {

  RowOperation {
    Clearing.requireStoredDocuments(table.container(), command.toString());
    for (StructField column : table.tableSchema().schema().fields()) {
      // Spark would pass the column's new value in place of what was read.
      if (SpecialColumn.KEY.is(column) || SpecialColumn.RAW_BODY.is(column)) {
        throw new ConnectorException(
            ErrorCode.UNSUPPORTED,
            command
                + " needs a table that does not declare "
                + column.name()
                + ". It can be selected all the same.");
      }
    }
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return table.newScanBuilder(options);
  }

  @Override
  public NamedReference[] rowId() {
    return new NamedReference[] {Expressions.column(SpecialColumn.KEY.column())};
  }

  @Override
  public NamedReference[] requiredMetadataAttributes() {
    return new NamedReference[] {Expressions.column(SpecialColumn.RAW_BODY.column())};
  }

  @Override
  public DeltaWriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new DeltaWriteBuilder() {
      @Override
      public DeltaWrite build() {
        return new RowLevelWrite(
            SparkSession.active(),
            table.container().with(info.options().asCaseSensitiveMap()),
            table.tableSchema().schema(),
            command,
            table::changed);
      }
    };
  }

  @Override
  public String description() {
    return command + " " + table.name();
  }
}
