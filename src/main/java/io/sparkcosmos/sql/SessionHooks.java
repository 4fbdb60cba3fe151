package io.sparkcosmos.sql;

import io.sparkcosmos.connect.Redaction;
import io.sparkcosmos.connect.Sessions;
import io.sparkcosmos.lookup.SessionPlanner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;

/** Lets the connector see the statements that Spark would run without asking it. */
public final class SessionHooks {
  /** Enough to get past the frames of a constructor that is called by reflection. */
  private static final int NEAR_CALLS = 12;

  private static final Set<SparkSession> SEEN =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private SessionHooks() {}

  /** In time for a statement that is being analyzed. */
  public static void install(SparkSession session) {
    SEEN.add(session);
    Redaction.extend(session);
    SessionPlanner.addOptimization(SessionProperties.INSTANCE, session);
    SessionPlanner.addStrategy(SecretCommands.INSTANCE, session);
    SessionPlanner.addStrategy(SessionTruncation.INSTANCE, session);
  }

  /**
   * For a source's constructor, which is all that Spark 3.5 calls for CREATE TABLE … USING cosmos.
   * Spark also makes every source just to ask its name, and that is no use of ours.
   */
  public static void installOnLookup() {
    if (StackWalker.getInstance()
        .walk(
            calls ->
                calls
                    .limit(NEAR_CALLS)
                    .noneMatch(
                        call -> call.getClassName().startsWith(ServiceLoader.class.getName())))) {
      installInActiveSession();
    }
  }

  public static void installInActiveSession() {
    if (SparkSession.getActiveSession().isDefined()) {
      install(SparkSession.getActiveSession().get());
    }
  }

  /** The sessions that a call may come from, the likeliest first. Spark keeps no list of all. */
  static List<SparkSession> knownSessions() {
    SparkSession active = SparkSession.active();
    List<SparkSession> sessions = new ArrayList<>(List.of(active));
    Sessions.ownerOfStream(active).ifPresent(sessions::add);
    SparkSession.getDefaultSession().foreach(sessions::add);
    sessions.addAll(SEEN);
    return sessions;
  }

  /** The innermost statement that this thread is running. */
  static Optional<LogicalPlan> runningCommand(SparkSession session) {
    return Optional.ofNullable(
            session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY()))
        .map(id -> SQLExecution.getQueryExecution(Long.parseLong(id)))
        .map(QueryExecution::analyzed);
  }
}
