package io.sparkcosmos.table;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/** Runs plans of our own making. */
public final class Plans {
  private Plans() {}

  public static DataSourceV2Relation relation(Table table) {
    return DataSourceV2Relation.create(table, Option.empty(), Option.empty());
  }

  /** A command has run when this returns. A query runs when its rows are asked for. */
  public static QueryExecution run(LogicalPlan plan, SparkSession session) {
    QueryExecution execution = session.sessionState().executePlan(plan, CommandExecutionMode.ALL());
    execution.assertCommandExecuted();
    return execution;
  }

  static LogicalPlan analyzed(LogicalPlan plan, SparkSession session) {
    return session.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).analyzed();
  }

  static LogicalPlan optimized(LogicalPlan plan, SparkSession session) {
    return session.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).optimizedPlan();
  }
}
