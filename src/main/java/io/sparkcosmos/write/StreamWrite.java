package io.sparkcosmos.write;

import io.sparkcosmos.config.WriteOptions;
import io.sparkcosmos.connect.ContainerRef;
import io.sparkcosmos.origin.Origin;
import io.sparkcosmos.store.ContainerInfo;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import org.apache.spark.sql.types.StructType;

/** Writes each micro-batch as a write of its own, whose generated ids are the same in a replay. */
public final class StreamWrite implements StreamingWrite {
  private final SparkSession session;
  private final WritePlan plan;
  private final long startedAt;
  private volatile boolean hasCommitted;

  private record Factory(WritePlan plan, boolean replay) implements StreamingDataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partitionId, long taskId, long epochId) {
      return new TaskWriter(plan.forEpoch(epochId), partitionId, replay);
    }
  }

  /**
   * Checks the input's columns.
   *
   * @param queryId stays the same when a query starts again from its checkpoint
   * @param startedAt epoch milliseconds just before this run of the query started
   */
  public StreamWrite(
      SparkSession session,
      ContainerRef container,
      ContainerInfo info,
      StructType schema,
      List<Origin> origins,
      String queryId,
      long startedAt) {
    this.startedAt = startedAt;
    this.session = session;
    boolean updates = new RunningStream(session).isInUpdateMode();
    // Only a row can show that its id is null, or missing from its JSON text.
    boolean needsIds =
        updates
            && !container.settings().has(WriteOptions.KEY_FIELDS)
            && !container.settings().has(WriteOptions.ON_MISSING_ID);
    ContainerRef target =
        needsIds ? container.with(Map.of(WriteOptions.ON_MISSING_ID.key(), "reject")) : container;
    plan = WriteJob.planOfRows(session, target, info, schema, origins, queryId);
    if (updates) {
      FrameChecks.requireIds(plan);
    }
  }

  @Override
  public StreamingDataWriterFactory createStreamingWriterFactory(PhysicalWriteInfo info) {
    return new Factory(
        plan, !hasCommitted && new RunningStream(session).batchIsOlderThan(startedAt));
  }

  /** As for {@link WriteJob}. */
  @Override
  public boolean useCommitCoordinator() {
    return false;
  }

  @Override
  public void commit(long epochId, WriterCommitMessage[] messages) {
    new WriteJob(session, plan.forEpoch(epochId)).commit(messages);
    hasCommitted = true;
  }

  @Override
  public void abort(long epochId, WriterCommitMessage[] messages) {
    new WriteJob(session, plan.forEpoch(epochId)).abort(messages);
  }
}
