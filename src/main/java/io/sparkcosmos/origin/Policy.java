package io.sparkcosmos.origin;

/**
 * How much of its stored document a row takes along.
 *
 * @param keepsExtra whether the fields that have no column stay
 * @param spellsNulls whether a null column is null in the document even where the field was missing
 * @param onlyAsShown whether an unchanged value takes its column's type, as a new one does
 * @param writeBack whether the row goes to the very document that it came from, so that options
 *     about stored forms are for changed values alone
 * @param trusts whether a column that is known to be unchanged need not be looked at
 */
record Policy(
    boolean keepsExtra,
    boolean spellsNulls,
    boolean onlyAsShown,
    boolean writeBack,
    boolean trusts) {

  /** For an id or partition key: in any other form it would name another document. */
  Policy forKey() {
    return new Policy(true, false, false, writeBack, trusts);
  }
}
