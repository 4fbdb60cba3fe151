/**
 * Lays a row over the document that it was read from, so that a write keeps what the row does not
 * show. {@link io.sparkcosmos.origin.Origins} finds the document, and {@link
 * io.sparkcosmos.origin.RowOverlay} makes the new one.
 */
package io.sparkcosmos.origin;
