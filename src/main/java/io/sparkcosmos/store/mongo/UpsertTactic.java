package io.sparkcosmos.store.mongo;

import io.sparkcosmos.error.ConnectorException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Whether a writer's upserts are first tried as inserts. An insert is several times cheaper than an
 * upsert, but one that fails is paid for too. So one block finds out, while the others wait.
 */
final class UpsertTactic {
  private final AtomicBoolean hasScout = new AtomicBoolean();
  private final CountDownLatch reported = new CountDownLatch(1);
  private volatile boolean mostAreNew = true;

  /** The caller must then {@link #report}, even if it fails. */
  boolean insertFirst() {
    try {
      if (hasScout.getAndSet(true)) {
        reported.await();
      }
    } catch (InterruptedException e) {
      throw ConnectorException.cancelled(e);
    }
    return mostAreNew;
  }

  void report(int inserted, int replaced) {
    if (inserted + replaced > 0) {
      mostAreNew = inserted >= replaced;
    }
    reported.countDown();
  }
}
