package io.sparkcosmos.write;

import io.sparkcosmos.config.Settings;
import io.sparkcosmos.config.WriteOptions;
import io.sparkcosmos.connect.ContainerRef;
import io.sparkcosmos.schema.SpecialColumn;
import io.sparkcosmos.store.ContainerInfo;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.RowLevelOperation.Command;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.types.StructType;

/** The driver's side of an UPDATE, DELETE or MERGE. */
public final class RowLevelWrite
    implements DeltaWrite, RequiresDistributionAndOrdering, DeltaBatchWrite {
  private final Command command;
  private final StructType columns;
  private final WriteJob job;
  private final Runnable afterCommit;

  /** MERGE inserts by create, so that it overwrites no document that it did not match. */
  public RowLevelWrite(
      SparkSession session,
      ContainerRef table,
      StructType schema,
      Command command,
      Runnable afterCommit) {
    this.command = command;
    this.afterCommit = afterCommit;
    columns = command == Command.DELETE ? new StructType() : schema;
    Settings settings =
        WriteOptions.withoutRowOptions(table.settings())
            .with(WriteOptions.OPERATION, WriteOptions.Operation.CREATE.toString())
            .with(
                WriteOptions.ON_CONFLICT, table.settings().get(WriteOptions.ON_CONFLICT).toString())
            .with(
                WriteOptions.ON_MISSING, table.settings().get(WriteOptions.ON_MISSING).toString());
    ContainerRef container = new ContainerRef(settings, table.name());
    ContainerInfo info = container.describe();
    job =
        command == Command.MERGE
            ? WriteJob.ofRows(session, container, info, schema, List.of())
            : WriteJob.ofMutations(session, container, info);
  }

  /**
   * The shuffle is there to keep the rows. Without it a task that Spark runs again would read
   * documents that it has already changed, and apply {@code n = n + 1} twice.
   */
  @Override
  public Distribution requiredDistribution() {
    if (command == Command.DELETE) {
      return Distributions.unspecified();
    }
    List<Expression> spread =
        new ArrayList<>(List.of(Expressions.column(SpecialColumn.KEY.column())));
    // Rows to insert have no key yet.
    String id = job.plan().info().format().idField();
    if (List.of(columns.fieldNames()).contains(id)) {
      spread.add(Expressions.column(id));
    }
    return Distributions.clustered(spread.toArray(Expression[]::new));
  }

  @Override
  public SortOrder[] requiredOrdering() {
    return new SortOrder[0];
  }

  @Override
  public DeltaBatchWrite toBatch() {
    return this;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return WriteMetrics.declared();
  }

  @Override
  public DeltaWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    return new RowLevelWriter.Factory(job.plan(), columns);
  }

  @Override
  public void onDataWriterCommit(WriterCommitMessage message) {
    job.onDataWriterCommit(message);
  }

  @Override
  public void commit(WriterCommitMessage[] messages) {
    job.commit(messages);
    afterCommit.run();
  }

  @Override
  public void abort(WriterCommitMessage[] messages) {
    job.abort(messages);
  }

  @Override
  public String toString() {
    return "Cosmos " + command + " " + job.plan().info().name();
  }
}
