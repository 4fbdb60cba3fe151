package io.sparkcosmos.connect;

import io.sparkcosmos.config.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** Finds the session that a call belongs to, and the options that it shares with every call. */
public final class Sessions {
  /** Every session has this setting, so it shows that a session's settings have been carried. */
  private static final String WITNESS = "app.name";

  /**
   * For {@code SessionConfigSupport}. Spark asks a source for its table without making the caller's
   * session the active one. It does copy that session's settings into the options, by a regular
   * expression of which this is the middle and whose first group is the option's key. A plain
   * prefix would make them look like the call's own, so this one leaves a dot before each.
   */
  public static final String CARRYING_PREFIX =
      "(?!)|(?i:spark(\\.(?:(?:datasource\\.)?cosmos\\.(?!lastWrite).+|mongodb\\.(?!.*uri$).+|"
          + Pattern.quote(WITNESS)
          + ")))|(?!)";

  private Sessions() {}

  /** The shared settings of the session that has made a call with these options. */
  public static Settings settingsOfCaller(Map<String, String> options) {
    if (!options.containsKey(Settings.CARRIED + WITNESS)) {
      // Spark carries none where it loads a table for a statement, whose session is active.
      return settingsOf(SparkSession.active());
    }
    Map<String, String> configuration = new HashMap<>();
    options.forEach(
        (key, text) -> {
          if (key.startsWith(Settings.CARRIED)) {
            configuration.put("spark" + key, text);
          }
        });
    return Settings.ofSession(configuration);
  }

  /** The session that started the stream whose batch this thread runs in a copy of it. */
  public static Optional<SparkSession> ownerOfStream(SparkSession session) {
    return runningStream(session).map(StreamingQuery::sparkSession);
  }

  public static Optional<StreamingQuery> runningStream(SparkSession session) {
    Map<UUID, ? extends StreamingQuery> running = session.sharedState().activeStreamingQueries();
    return Optional.ofNullable(session.sparkContext().getLocalProperty("sql.streaming.queryId"))
        .<StreamingQuery>map(id -> running.get(UUID.fromString(id)));
  }

  /** This is also where Spark learns which of the session's settings are secrets. */
  public static Settings settingsOf(SparkSession session) {
    Map<String, String> configuration = toJava(session.conf().getAll());
    Redaction.extend(session, configuration.keySet());
    return Settings.ofSession(configuration);
  }

  /** Without Scala's converters, which differ between its versions. */
  public static Map<String, String> toJava(scala.collection.Map<String, String> options) {
    Map<String, String> copy = new HashMap<>();
    for (var entries = options.iterator(); entries.hasNext(); ) {
      var entry = entries.next();
      copy.put(entry._1(), entry._2());
    }
    return copy;
  }
}
