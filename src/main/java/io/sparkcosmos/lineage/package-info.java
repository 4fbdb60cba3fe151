/**
 * Follows a write's columns back through Spark's plan to the reads that they came from, and has the
 * rows carry what finds their documents. The entry is {@link io.sparkcosmos.lineage.WriteInput}.
 */
package io.sparkcosmos.lineage;
