package io.sparkcosmos.feed;

import io.sparkcosmos.testing.Cleanup;
import io.sparkcosmos.testing.TestContainer;
import io.sparkcosmos.testing.TestSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.StreamingQueryProgress;
import org.apache.spark.sql.streaming.Trigger;

/** Runs a container's stream again and again on one checkpoint, as a scheduled job would. */
final class Follower {
  private final TestContainer container;
  private final Path checkpoint = temporaryDirectory();
  private final Map<String, String> options = new HashMap<>();
  private Function<DataStreamReader, Dataset<Row>> query = DataStreamReader::load;
  private List<StreamingQueryProgress> progress = List.of();

  Follower(TestContainer container) {
    this.container = container;
  }

  static Path temporaryDirectory() {
    try {
      Path directory = Files.createTempDirectory("checkpoint");
      AutoCloseable removal =
          () -> {
            // A listener moves a batch checkpoint after its query has returned.
            TestSpark.session().sparkContext().listenerBus().waitUntilEmpty();
            FileUtils.deleteDirectory(directory.toFile());
          };
      Cleanup.afterTest(removal);
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> ids(List<Row> rows) {
    return rows.stream().map(row -> row.getString(0)).toList();
  }

  static List<String> numbered(int from, int to) {
    return IntStream.range(from, to).mapToObj(n -> "d" + n).toList();
  }

  static List<String> documents(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(n -> "{id: 'd%d', pk: 'k%d', n: %d}".formatted(n, n, n))
        .toList();
  }

  Follower option(String key, Object value) {
    options.put(key, value.toString());
    return this;
  }

  Follower query(Function<DataStreamReader, Dataset<Row>> other) {
    query = other;
    return this;
  }

  List<Row> rows() {
    return batches().stream().flatMap(List::stream).toList();
  }

  List<String> ids() {
    return ids(rows());
  }

  List<List<Row>> batches() {
    List<List<Row>> batches = new CopyOnWriteArrayList<>();
    drain(batch -> batches.add(batch.collectAsList()));
    return batches;
  }

  void drain(Consumer<Dataset<Row>> sink) {
    try {
      StreamingQuery running = start(Trigger.AvailableNow(), sink);
      running.awaitTermination();
      progress = List.of(running.recentProgress());
    } catch (StreamingQueryException e) {
      ExceptionUtils.rethrow(e);
    }
  }

  StreamingQuery start(Trigger trigger, Consumer<Dataset<Row>> sink) {
    try {
      return query
          .apply(
              TestSpark.session()
                  .readStream()
                  .format("cosmos")
                  .options(container.options())
                  .options(options))
          .writeStream()
          .option("checkpointLocation", checkpoint.toString())
          .trigger(trigger)
          .foreachBatch((VoidFunction2<Dataset<Row>, Long>) (batch, id) -> sink.accept(batch))
          .start();
    } catch (TimeoutException e) {
      return ExceptionUtils.rethrow(e);
    }
  }

  /** The backlog that each batch of the last run reported. */
  List<Long> backlogs() {
    return progress.stream()
        .map(batch -> Long.valueOf(batch.sources()[0].metrics().get("backlog")))
        .toList();
  }
}
