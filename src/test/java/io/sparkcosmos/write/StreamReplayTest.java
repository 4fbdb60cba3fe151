package io.sparkcosmos.write;

import static io.sparkcosmos.write.Writes.assertFails;
import static io.sparkcosmos.write.Writes.counts;
import static io.sparkcosmos.write.Writes.writer;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkcosmos.error.ErrorCode;
import io.sparkcosmos.testing.Api;
import io.sparkcosmos.testing.ContractTest;
import io.sparkcosmos.testing.Target;
import io.sparkcosmos.testing.TestContainer;
import io.sparkcosmos.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.io.TempDir;

/** A stream's write is as strict as any other, except in a batch that is run again. */
class StreamReplayTest {
  @TempDir Path directory;
  private int files;

  private void arrive(String... ids) throws IOException {
    Path in = Files.createDirectories(directory.resolve("in"));
    Files.write(in.resolve(files++ + ".txt"), List.of(ids));
  }

  private Dataset<Row> source(String... columns) {
    return TestSpark.session()
        .readStream()
        .text(directory.resolve("in").toString())
        .selectExpr(columns);
  }

  private DataStreamWriter<Row> streamTo(TestContainer container) {
    return source("value AS " + container.target().idField(), "1 AS pk")
        .writeStream()
        .format("cosmos")
        .options(container.options());
  }

  private void drain(DataStreamWriter<Row> stream, String checkpoint) throws Exception {
    stream
        .option("checkpointLocation", directory.resolve(checkpoint).toString())
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
  }

  private void forgetCommitOf(int batch) throws IOException {
    Files.delete(directory.resolve("checkpoint/commits/" + batch));
    Files.delete(directory.resolve("checkpoint/commits/." + batch + ".crc"));
  }

  @ContractTest
  void onlyAReplayMayDeleteWhatIsMissing(Target target) throws Exception {
    TestContainer container = target.newContainer("/pk").insert("{id: 'a', pk: 1}");
    arrive("a");
    DataStreamWriter<Row> deletes =
        streamTo(container).option("write.operation", "delete").option("write.onMissing", "fail");
    drain(deletes, "checkpoint");
    assertThat(container.count()).isZero();

    forgetCommitOf(0);
    drain(deletes, "checkpoint");
    assertThat(counts()).isEqualTo("deleted=1");

    // Neither a new stream's first batch nor the first after a restart is a replay.
    assertFails(ErrorCode.DOCUMENT_NOT_FOUND, () -> drain(deletes, "another"));
    arrive("never");
    assertFails(ErrorCode.DOCUMENT_NOT_FOUND, () -> drain(deletes, "checkpoint")).contains("never");
  }

  @ContractTest(api = Api.NOSQL)
  void aReplayOfTransactionalCreatesGetsThrough(Target target) throws Exception {
    TestContainer container = target.newContainer("/pk");
    arrive("a", "b", "c");
    DataStreamWriter<Row> creates =
        streamTo(container).option("write.operation", "create").option("write.transactional", true);
    drain(creates, "checkpoint");

    forgetCommitOf(0);
    drain(creates, "checkpoint");
    assertThat(counts()).isEqualTo("inserted=3");

    forgetCommitOf(0);
    container.upsert("{id: 'b', pk: 1, by: 'another'}");
    container.delete("c");
    assertFails(ErrorCode.CONFLICT, () -> drain(creates, "checkpoint"));
    assertThat(container.ids()).containsExactly("a", "b");
  }

  @ContractTest
  void aReplayNeverPushesTwiceUnasked(Target target) throws Exception {
    TestContainer container = target.newContainer("/id").insert("{id: 'a'}");
    arrive("a");
    DataStreamWriter<Row> pushes =
        source("value AS " + target.idField(), "7 AS seen")
            .writeStream()
            .format("cosmos")
            .options(container.options())
            .option("write.operation", "push");
    drain(pushes, "checkpoint");

    forgetCommitOf(0);
    assertFails(ErrorCode.OUTCOME_UNKNOWN, () -> drain(pushes, "checkpoint"))
        .contains("write.repeatPushes");
    Writes.assertHolds(container, "{id: 'a', seen: [7]}");
  }

  @ContractTest
  void updatesWithoutAnIdAreRefusedBeforeTheContainerIsMade(Target target) throws Exception {
    TestContainer container = target.absentContainer();
    arrive("a");
    DataStreamWriter<Row> totals =
        source("value")
            .groupBy("value")
            .count()
            .writeStream()
            .format("cosmos")
            .options(container.options())
            .option("write.createContainer", "ifNeeded")
            .outputMode("update");

    assertFails(ErrorCode.MISSING_KEY, () -> drain(totals, "checkpoint"))
        .contains("write.idColumn");
    assertThat(container.exists()).isFalse();

    drain(totals.option("write.idColumn", "value"), "checkpoint");
    DataStreamWriter<Row> texts =
        source("value")
            .selectExpr("to_json(struct(value)) _rawBody")
            .writeStream()
            .format("cosmos")
            .options(container.options())
            .outputMode("update");
    assertFails(ErrorCode.MISSING_KEY, () -> drain(texts, "texts"));
    assertThat(container.ids()).containsExactly("a");
  }

  @ContractTest
  void aWriteInForeachBatchShowsItsCountsToTheUsersSession(Target target) throws Exception {
    TestContainer container = target.newContainer("/id");
    SparkSession user = TestSpark.session();
    user.conf().unset("spark.cosmos.lastWrite");
    arrive("a", "b");
    List<String> seen = new CopyOnWriteArrayList<>();
    VoidFunction2<Dataset<Row>, Long> sink =
        (batch, id) -> {
          writer(container, batch, "write.name", "inBatch").mode("append").save();
          seen.add(user.conf().get("spark.cosmos.lastWrite.inBatch"));
          seen.add(batch.sparkSession().conf().get("spark.cosmos.lastWrite"));
        };

    drain(source("value AS id").writeStream().foreachBatch(sink), "checkpoint");

    assertThat(seen).hasSize(2).allMatch(json -> json.contains("\"inserted\":2"));
    assertThat(counts()).isEqualTo("inserted=2");
  }
}
