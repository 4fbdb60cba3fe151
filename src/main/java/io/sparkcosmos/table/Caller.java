package io.sparkcosmos.table;

/**
 * Tells what a table is wanted for, where Spark's interface asks the same question for two ends.
 */
final class Caller {
  private Caller() {}

  /** Whether the table is being loaded by {@code readStream}. */
  static boolean isStreamReader() {
    return StackWalker.getInstance()
        .walk(
            frames -> frames.anyMatch(frame -> frame.getClassName().endsWith(".DataStreamReader")));
  }
}
