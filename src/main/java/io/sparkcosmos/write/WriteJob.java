package io.sparkcosmos.write;

import io.sparkcosmos.config.WriteOptions;
import io.sparkcosmos.connect.ContainerRef;
import io.sparkcosmos.error.ConnectorException;
import io.sparkcosmos.error.ErrorCode;
import io.sparkcosmos.origin.Origin;
import io.sparkcosmos.store.ContainerInfo;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's side of one write: it checks the input, hears from the tasks, and publishes the
 * counts. Code with its own {@code BatchWrite} opens {@link #plan} in its tasks, and forwards
 * {@link #onDataWriterCommit}, {@link #commit} and {@link #abort}.
 */
public final class WriteJob implements BatchWrite {
  private static final Logger LOG = LoggerFactory.getLogger(WriteJob.class);

  private final SparkSession session;
  private final WritePlan plan;
  private final Set<Long> heard = new HashSet<>();
  private WriteCounts counts = WriteCounts.NONE;
  private @Nullable ConnectorException failure;

  private record Factory(WritePlan plan) implements DataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partitionId, long taskId) {
      return plan.open(partitionId);
    }
  }

  WriteJob(SparkSession session, WritePlan plan) {
    this.session = session;
    this.plan = plan;
  }

  /** A write of rows, as the container's options say. Fails at once if that cannot work. */
  public static WriteJob ofRows(
      SparkSession session,
      ContainerRef container,
      ContainerInfo info,
      StructType schema,
      List<Origin> origins) {
    return new WriteJob(
        session,
        planOfRows(session, container, info, schema, origins, UUID.randomUUID().toString()));
  }

  /** A write whose tasks take no rows, but change documents that they have read. */
  public static WriteJob ofMutations(
      SparkSession session, ContainerRef container, ContainerInfo info) {
    return new WriteJob(
        session,
        plan(session, container, info, new StructType(), List.of(), UUID.randomUUID().toString()));
  }

  static WritePlan planOfRows(
      SparkSession session,
      ContainerRef container,
      ContainerInfo info,
      StructType schema,
      List<Origin> origins,
      String id) {
    if (schema.isEmpty()) {
      throw new ConnectorException(ErrorCode.AMBIGUOUS_INPUT, "The input has no columns.");
    }
    WritePlan plan = plan(session, container, info, schema, origins, id);
    FrameChecks.run(plan);
    return plan;
  }

  private static WritePlan plan(
      SparkSession session,
      ContainerRef container,
      ContainerInfo info,
      StructType schema,
      List<Origin> origins,
      String id) {
    container.settings().checkWriteInheritsNothing();
    RejectFiles rejects =
        container
            .settings()
            .find(WriteOptions.REJECTS_PATH)
            .map(path -> RejectFiles.at(path, session))
            .orElse(null);
    // A task's first attempt is not told that a speculative copy has overtaken it.
    boolean speculates = session.sparkContext().conf().getBoolean("spark.speculation", false);
    return new WritePlan(container, info, schema, origins, id, speculates, rejects);
  }

  /** The same write of rows, for a container that has been made since. */
  public WriteJob in(ContainerRef container) {
    return new WriteJob(
        session,
        planOfRows(
            session, container, container.describe(), plan.schema(), plan.origins(), plan.id()));
  }

  public WritePlan plan() {
    return plan;
  }

  /** The sum over the tasks that have finished. */
  public synchronized WriteCounts counts() {
    return counts;
  }

  /** Why the job was stopped, if a task's result stopped it. */
  public synchronized Optional<ConnectorException> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    return new Factory(plan);
  }

  /**
   * A commit sends the last rows and may fail, which some Sparks take amiss in a coordinated one.
   */
  @Override
  public boolean useCommitCoordinator() {
    return false;
  }

  /** An exception from here would end the job, but leave its other tasks running. */
  @Override
  public synchronized void onDataWriterCommit(WriterCommitMessage message) {
    hear((TaskResult) message);
    if (failure != null) {
      session
          .sparkContext()
          .cancelStage(((TaskResult) message).stage(), "because of " + failure.getMessage());
    }
  }

  private void hear(TaskResult result) {
    if (!heard.add(result.attempt())) {
      return;
    }
    counts = counts.plus(result.counts());
    if (failure == null && result.failure() != null) {
      failure = result.failure().toException();
    }
    if (failure == null
        && counts.rejected()
            > plan.settings().find(WriteOptions.MAX_REJECTS).orElse(Integer.MAX_VALUE)) {
      failure = Ledger.tooMany(plan, "");
    }
  }

  @Override
  public synchronized void commit(WriterCommitMessage[] messages) {
    Arrays.stream(messages).forEach(message -> hear((TaskResult) message));
    if (failure != null) {
      throw failure;
    }
    storeRejects(messages);
    counts.publish(session, plan.settings());
    LOG.info("Wrote to {}: {}", plan.info().name(), counts.toJson());
    if (counts.missing() > 0) {
      LOG.warn(
          "Skipped {} rows that match no document in {}. With write.onMissing=fail they are errors.",
          counts.missing(),
          plan.info().name());
    }
    if (counts.rejected() > 0) {
      LOG.warn(
          "Rejected {} rows for {}. They are in {}.",
          counts.rejected(),
          plan.info().name(),
          plan.rejects());
    }
  }

  /** Keeps the rejects of the tasks that finished, since they may be why the job failed. */
  @Override
  public void abort(WriterCommitMessage[] messages) {
    WriteCounts.withdraw(session, plan.settings());
    try {
      storeRejects(messages);
    } catch (ConnectorException e) {
      // Thrown, it would hide why the job failed.
      LOG.warn("{}", e.getMessage());
    }
  }

  private void storeRejects(@Nullable WriterCommitMessage[] messages) {
    RejectFiles files = plan.rejects();
    if (files == null) {
      return;
    }
    for (WriterCommitMessage message : messages) {
      if (message instanceof TaskResult result && result.counts().rejected() > 0) {
        files.accept(plan.id(), result.attempt(), result.partition());
      }
    }
    files.discardDrafts(plan.id());
  }
}
