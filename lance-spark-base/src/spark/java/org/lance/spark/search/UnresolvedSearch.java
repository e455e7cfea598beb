package org.lance.spark.search;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.ColumnProperties;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.join.JoinColumns;

/** A call of a search function, until Spark has found its table. */
public final class UnresolvedSearch extends LogicalNode {
  private static final String DEFAULT_VECTOR = "vector";

  private final LogicalPlan table;
  private final SearchCall call;
  private final boolean showsTable;

  /**
   * Creates a call.
   *
   * @param showsTable false for the rest of the analyzer's round, in which Spark would take a name
   *     such as {@code lance.docs} for a format and a path before it has looked in the catalogs
   */
  public UnresolvedSearch(LogicalPlan table, SearchCall call, boolean showsTable) {
    this.table = table;
    this.call = call;
    this.showsTable = showsTable;
  }

  @Override
  protected List<Object> elements() {
    return List.of(table, call, showsTable);
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.list(showsTable ? List.of(table) : List.of());
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> children) {
    return new UnresolvedSearch(children.get(0), call, true);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.list(List.of());
  }

  @Override
  public boolean resolved() {
    return false;
  }

  /** Returns the function's plan, once the table is resolved. */
  LogicalPlan resolve() {
    if (!Relations.areFound(table)) {
      return showsTable ? this : withChildren(List.of(table));
    }
    Selection view = Selection.ofAnalyzed(table);
    if (LanceTableHandle.of(view.source()).isEmpty()) {
      throw new IllegalArgumentException(
          call.function()
              + " needs a Lance table, or a view of only columns and filters over one, but this has"
              + " "
              + view.source().nodeName()
              + ". Write its rows to a Lance table, and search that.");
    }
    LogicalPlan rows = Relations.uncached(table);
    PendingSearch search =
        new PendingSearch(
            call.filter()
                .<LogicalPlan>map(
                    text -> new Filter(CatalystSqlParser$.MODULE$.parseExpression(text), rows))
                .orElse(rows),
            Scala.list(
                Arrays.stream(ResultColumn.values()).map(ResultColumn::newAttribute).toList()),
            new PendingSearch.Shape(
                call,
                call.vector().map(vector -> stored(vectorColumn(vector), view).root()),
                call.text().stream()
                    .flatMap(text -> text.columns().stream())
                    .map(name -> stored(named(name), view))
                    .distinct()
                    .toList()));
    return new Project(
        // New ids let Spark tell apart the two sides of a self join.
        Scala.<NamedExpression>list(
            resultColumns(search).map(column -> Aliases.named(column, column.name())).toList()),
        search);
  }

  private Stream<Attribute> resultColumns(PendingSearch search) {
    List<ResultColumn> values = ResultColumn.valuesOf(call.function());
    Stream<Attribute> chosen =
        (call.columns().isEmpty() ? List.of("*") : call.columns())
            .stream()
                .filter(name -> values.stream().noneMatch(value -> value.isNamed(name)))
                .flatMap(
                    name -> {
                      if (name.equals("*")) {
                        // A table that was made of a search's results has such columns too.
                        return Scala.toJava(table.output()).stream()
                            .filter(
                                column ->
                                    values.stream()
                                        .noneMatch(value -> value.isNamed(column.name())));
                      }
                      return Stream.of(
                          ResultColumn.ROW_ID.isNamed(name)
                              ? search.attributeOf(ResultColumn.ROW_ID)
                              : column(name, "to return"));
                    });
    Stream<ResultColumn> id = call.withRowId() ? Stream.of(ResultColumn.ROW_ID) : Stream.empty();
    return Stream.concat(chosen, Stream.concat(values.stream(), id).map(search::attributeOf))
        .distinct();
  }

  private Attribute vectorColumn(SearchCall.Vector vector) {
    JoinColumns columns = JoinColumns.of("searched", table);
    String name =
        vector
            .column()
            .or(() -> ColumnNames.find(table.schema(), DEFAULT_VECTOR).map(StructField::name))
            .or(() -> columns.defaultVector().map(Attribute::name))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        columns.whyNoDefault() + " Name its vector with vector_column => '...'."));
    Attribute column = columns.vector(column(name, "to search").name());
    Metadata metadata = column.metadata();
    if (metadata.contains(ColumnProperties.VECTOR_LENGTH)
        && metadata.getLong(ColumnProperties.VECTOR_LENGTH) != vector.query().size()) {
      throw new IllegalArgumentException(
          "The query vector has "
              + vector.query().size()
              + " elements, but the column "
              + name
              + " has "
              + metadata.getLong(ColumnProperties.VECTOR_LENGTH)
              + ". Give a vector of that length.");
    }
    return column;
  }

  private Attribute column(String name, String purpose) {
    StructType schema = table.schema();
    StructField field =
        ColumnNames.find(schema, name)
            .orElseThrow(() -> ColumnNames.unknown(name, purpose, schema));
    return table.output().apply(schema.fieldIndex(field.name()));
  }

  /** Finds a column by its name, or a struct's field by its path. */
  private Expression named(String name) {
    List<String> path =
        ColumnNames.resolve(table.schema(), List.of(name.split("\\.", -1)))
            .orElseThrow(() -> ColumnNames.unknown(name, "to search", table.schema()))
            .path()
            .names();
    Expression found = column(path.get(0), "to search");
    for (String field : path.subList(1, path.size())) {
      found =
          new GetStructField(
              found, ((StructType) found.dataType()).fieldIndex(field), scala.Option.empty());
    }
    return found;
  }

  private static ColumnPath stored(Expression column, Selection view) {
    Expression source =
        Selection.speltAs(
            Scala.toJava(view.source().output()), Selection.below(view.columns(), column));
    // A view casts each of its columns, mostly to the type that it has already.
    Expression uncast =
        source.transformUp(
            Scala.rewrite(
                part ->
                    part instanceof Cast cast && cast.dataType().sameType(cast.child().dataType())
                        ? cast.child()
                        : part));
    return Selection.pathOf(uncast)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    column.sql()
                        + " is computed by a view, so no index has it. Search a stored column."));
  }
}
