package io.sparkcosmos.testing;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import org.apache.spark.sql.SparkSession;

/** Local files under the scheme {@code crashing:}, whose program dies after some changes. */
public final class CrashingFiles extends RawLocalFileSystem {
  private static final AtomicInteger CHANGES_LEFT = new AtomicInteger(Integer.MAX_VALUE);

  /** An error, so that no handler of exceptions tidies up. */
  private static final class Crash extends Error {
    private static final long serialVersionUID = 1L;
  }

  /** The directory's address in this session. */
  public static String at(java.nio.file.Path directory, SparkSession session) {
    session.conf().set("fs.crashing.impl", CrashingFiles.class.getName());
    return "crashing://" + directory;
  }

  /** Whether the work crashed, which it does at the change after this many. */
  public static boolean crashesAfter(int changes, Runnable work) {
    CHANGES_LEFT.set(changes);
    try {
      work.run();
      return false;
    } catch (Crash crash) {
      return true;
    } finally {
      CHANGES_LEFT.set(Integer.MAX_VALUE);
    }
  }

  @Override
  public URI getUri() {
    return URI.create("crashing:///");
  }

  /** A crash leaves the file there and empty. */
  @Override
  public FSDataOutputStream create(
      Path file, boolean overwrite, int buffer, short copies, long block, Progressable progress)
      throws IOException {
    if (CHANGES_LEFT.get() == 0) {
      super.create(file, overwrite, buffer, copies, block, progress).close();
    }
    change();
    return super.create(file, overwrite, buffer, copies, block, progress);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    change();
    return super.rename(from, to);
  }

  @Override
  public boolean delete(Path file, boolean recursive) throws IOException {
    if (exists(file)) {
      change();
    }
    return super.delete(file, recursive);
  }

  /** Hadoop would start a process for it. */
  @Override
  public void setPermission(Path file, FsPermission permission) {}

  private static void change() {
    if (CHANGES_LEFT.getAndDecrement() <= 0) {
      throw new Crash();
    }
  }
}
