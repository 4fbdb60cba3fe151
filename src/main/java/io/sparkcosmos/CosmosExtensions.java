package io.sparkcosmos;

import io.sparkcosmos.lookup.LookupHint;
import io.sparkcosmos.sql.CosmosParser;
import io.sparkcosmos.sql.SecretCommands;
import io.sparkcosmos.sql.SessionHooks;
import io.sparkcosmos.sql.SessionTables;
import io.sparkcosmos.table.CosmosTable;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** For {@code spark.sql.extensions}: adds the COSMOS statements to a session. */
public final class CosmosExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectParser((session, parser) -> CosmosParser.around(parser));
    extensions.injectResolutionRule(SessionTables::new);
    extensions.injectPostHocResolutionRule(SecretCommands.EarlyCheck::new);
    extensions.injectPostHocResolutionRule(
        session -> new LookupHint(CosmosTable.class::isInstance));
    extensions.injectCheckRule(
        session ->
            plan -> {
              SessionHooks.install(session);
              return BoxedUnit.UNIT;
            });
    return BoxedUnit.UNIT;
  }
}
