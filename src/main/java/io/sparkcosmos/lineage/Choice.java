package io.sparkcosmos.lineage;

import io.sparkcosmos.config.Option;
import io.sparkcosmos.config.SerializationOptions;
import io.sparkcosmos.config.Settings;
import io.sparkcosmos.config.WriteOptions;
import io.sparkcosmos.config.WriteOptions.Creation;
import io.sparkcosmos.config.WriteOptions.Operation;
import io.sparkcosmos.lineage.Route.Trace;
import io.sparkcosmos.lookup.Seqs;
import io.sparkcosmos.origin.Origin;
import io.sparkcosmos.origin.Origin.History;
import io.sparkcosmos.origin.Origin.Link;
import io.sparkcosmos.origin.Source;
import io.sparkcosmos.schema.CarriedDocument;
import io.sparkcosmos.schema.Encoding;
import io.sparkcosmos.schema.SpecialColumn;
import io.sparkcosmos.schema.Tag;
import io.sparkcosmos.store.ContainerInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Decides which routes a write follows, and what it needs to know of their rows' documents. */
final class Choice {
  /** The options with which a write needs the values even of columns that are as they were read. */
  private static final List<Option<?>> LOOKING_AT_COLUMNS =
      List.of(
          WriteOptions.OPERATION_COLUMN,
          WriteOptions.KEY_FIELDS,
          WriteOptions.KEY_COLUMNS,
          WriteOptions.ID_COLUMN,
          WriteOptions.GEOMETRY_COLUMN,
          WriteOptions.INCLUDE_NULLS,
          WriteOptions.TRANSACTIONAL,
          WriteOptions.REJECTS_PATH,
          SerializationOptions.INCLUSION,
          SerializationOptions.OBJECT_ID_FIELDS);

  private final Destination target;
  private final Settings settings;
  private final List<Attribute> columns;
  private final StructType schema;

  Choice(Destination target, LogicalPlan input) {
    this.target = target;
    settings = target.container().settings();
    columns = Seqs.toJava(input.output());
    schema = input.schema();
  }

  /** A row has one document: of the container that is written if it can, and else its id's. */
  List<Route> among(List<Route> routes) {
    Comparator<Route> worth =
        Comparator.comparing((Route route) -> target.isReadBy(route.source()))
            .thenComparing(this::givesId)
            .thenComparing(this::shared);
    List<Route> chosen = new ArrayList<>();
    routes.stream()
        .filter(route -> shared(route) > 0 || givesId(route) || target.isReadBy(route.source()))
        .filter(
            route -> columns.stream().anyMatch(column -> !traceOf(route, column).from().isEmpty()))
        .sorted(worth.reversed())
        .forEach(
            route -> {
              if (chosen.stream().allMatch(route::excludes)) {
                chosen.add(route);
              }
            });
    return chosen;
  }

  private boolean givesId(Route route) {
    String id = route.source().info().format().idField();
    return columns.stream()
        .anyMatch(column -> isId(column.name()) && traceOf(route, column).from().contains(id));
  }

  private long shared(Route route) {
    return columns.stream().map(route::sameAs).filter(name -> isRead(route, name)).count();
  }

  private static boolean isId(String column) {
    return column.matches("_?id");
  }

  private static boolean isRead(Route route, @Nullable String column) {
    return column != null && route.source().schema().getFieldIndex(column).isDefined();
  }

  private static Trace traceOf(Route route, Attribute column) {
    return route.traces().getOrDefault(column.exprId(), new Trace(null, false, Set.of(), false));
  }

  List<Link> linksOf(Route route) {
    return columns.stream().map(column -> linkOf(route, column)).toList();
  }

  private static Link linkOf(Route route, Attribute column) {
    Trace trace = traceOf(route, column);
    if (trace.same() != null && (trace.proved() || isRead(route, trace.same()))) {
      return new Link(trace.same(), trace.proved() ? History.UNCHANGED : History.DERIVED);
    }
    // Another input's _extra adds to the document, and says nothing of the fields that it has.
    boolean joinedExtra =
        column.name().equals(SpecialColumn.EXTRA.column())
            && !route.traces().containsKey(column.exprId());
    if (joinedExtra || !isRead(route, column.name())) {
      return new Link(null, trace.isNull() && route.mixed() ? History.FILLED : History.ASSIGNED);
    }
    return new Link(
        column.name(), trace.from().contains(column.name()) ? History.DERIVED : History.ASSIGNED);
  }

  /** Whether the read's id is the input's, and the user has not made another for the other API. */
  boolean mapsId(Route route) {
    String id = route.source().info().format().idField();
    return settings.find(WriteOptions.ID_COLUMN).orElse(id).equals(id)
        && (hasDocumentColumn() || columns.stream().anyMatch(column -> column.name().equals(id)))
        && columns.stream()
            .filter(column -> isId(column.name()) && !column.name().equals(id))
            .allMatch(column -> column.name().equals(route.sameAs(column)));
  }

  private boolean hasDocumentColumn() {
    return settings.has(WriteOptions.DOCUMENT_COLUMN)
        || SpecialColumn.RAW_BODY.isIn(schema)
        || Arrays.stream(schema.fields()).anyMatch(Tag.DOCUMENT::isOn);
  }

  /** Whether the stored document can tell anything that the row does not. */
  boolean needsDocuments(Route route) {
    Source source = route.source();
    boolean typedIds = source.info().format().hasNativeTypes();
    if (hasDocumentColumn()) {
      return typedIds && !target.hasApiOf(source);
    }
    // Documents that are not carried cost a read each.
    return route.keys() == null
        || ((target.isReadBy(source) || shared(route) > (typedIds ? 0 : route.keys().size()))
            && stillHasDocuments(source));
  }

  /** A cached frame may outlive its container, or be what fills it anew. */
  private boolean stillHasDocuments(Source source) {
    boolean drops = settings.get(WriteOptions.CREATE_CONTAINER) == Creation.DROP_AND_CREATE;
    return !(drops && target.isReadBy(source))
        && (target.isReadBy(source) && !target.instance().isEmpty()
                ? Optional.of(target.instance())
                : source.container().find().map(ContainerInfo::instance))
            .equals(Optional.of(source.info().instance()));
  }

  CarriedDocument carriedFor(Route route) {
    boolean whole =
        settings.get(WriteOptions.OPERATION) != Operation.DELETE
            && !hasDocumentColumn()
            && (target.isReadBy(route.source()) || takesExtra(route));
    return whole ? CarriedDocument.WHOLE : CarriedDocument.PARTIAL;
  }

  private boolean takesExtra(Route route) {
    List<Link> links = linksOf(route);
    return SpecialColumn.EXTRA.isIn(schema)
        ? links.contains(new Link(SpecialColumn.EXTRA.column(), History.UNCHANGED))
        : Origin.hasAllColumns(route.source(), links);
  }

  /**
   * The columns that the write takes straight from the carried document. They need not be decoded,
   * so a value that does not fit one is kept too.
   */
  Set<Integer> unread(Route route) {
    Source source = route.source();
    boolean plain =
        route.keys() == null
            && !route.mixed()
            && !hasDocumentColumn()
            && !SpecialColumn.RESCUED.isIn(schema)
            && takesExtra(route)
            && target.hasApiOf(source)
            && source.encoding().equals(Encoding.of(source.info().format(), settings))
            && Set.of(Operation.UPSERT, Operation.CREATE)
                .contains(settings.get(WriteOptions.OPERATION))
            && !settings.hasMicrosoftDefaults()
            && LOOKING_AT_COLUMNS.stream().noneMatch(settings::has);
    List<Link> links = linksOf(route);
    return IntStream.range(0, plain ? columns.size() : 0)
        .filter(i -> links.get(i).history() == History.UNCHANGED)
        .filter(i -> isRead(route, links.get(i).column()))
        .filter(
            i ->
                SpecialColumn.of(schema.fields()[i]).orElse(SpecialColumn.EXTRA)
                    == SpecialColumn.EXTRA)
        .filter(i -> !isId(columns.get(i).name()))
        .boxed()
        .collect(Collectors.toSet());
  }
}
