package org.lance.spark.search;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.FunctionArguments;
import org.lance.spark.config.Options;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.join.JoinRequest;

/** The search functions, and the arguments that each takes. */
enum SearchFunction {
  VECTOR_SEARCH("table", "query_vector", "k"),
  SEARCH("table", "query", "k"),
  HYBRID_SEARCH("table", "query_vector", "query", "k");

  private static final List<String> K = List.of("k", "num_results", "limit");
  private static final List<String> QUERY = List.of("query", "search_query");
  private static final List<String> CANDIDATES =
      List.of("candidates", "num_candidates", "candidate_count");
  private static final List<String> OF_ALL =
      List.of("columns", "filter", "offset", "version", "with_row_id", "fast_search");
  private static final List<String> OF_VECTORS =
      List.of(
          "vector_column",
          "distance_type",
          "nprobes",
          "ef",
          "refine_factor",
          "lower_bound",
          "upper_bound",
          "bypass_vector_index",
          "prefilter");
  private static final int DEFAULT_RRF_K = 60;

  @SuppressWarnings("ImmutableEnumChecker") // List.of makes an immutable list.
  private final List<String> positional;

  SearchFunction(String... positional) {
    this.positional = List.of(positional);
  }

  boolean hasVector() {
    return this != SEARCH;
  }

  boolean hasText() {
    return this != VECTOR_SEARCH;
  }

  /** Returns a plan that leaves the table for Spark to find, as it would in a FROM clause. */
  LogicalPlan plan(List<Expression> given) {
    FunctionArguments arguments = new FunctionArguments(name(), given, positional, named());
    String name = arguments.text("table").orElseThrow(() -> arguments.missing("table"));
    LogicalPlan table =
        new UnresolvedRelation(
            CatalystSqlParser$.MODULE$.parseMultipartIdentifier(name),
            CaseInsensitiveStringMap.empty(),
            false);
    Optional<String> version = arguments.text("version");
    return new UnresolvedSearch(
        version.isPresent()
            ? new RelationTimeTravel(table, scala.Option.empty(), scala.Option.apply(version.get()))
            : table,
        new SearchCall(
            this,
            arguments.texts("columns"),
            arguments.flag("with_row_id", false),
            arguments.text("filter").filter(text -> !text.isBlank()),
            hasVector() ? Optional.of(vectorOf(arguments)) : Optional.empty(),
            hasText() ? Optional.of(textOf(arguments)) : Optional.empty(),
            arguments.flag("fast_search", false),
            pageOf(arguments)),
        false);
  }

  private List<String> named() {
    return Stream.of(
            K,
            OF_ALL,
            hasVector() ? OF_VECTORS : List.<String>of(),
            hasText() ? List.of(QUERY.get(1), "search_columns") : List.<String>of(),
            this == HYBRID_SEARCH ? CANDIDATES : List.<String>of(),
            this == HYBRID_SEARCH ? List.of("rrf_k") : List.<String>of())
        .flatMap(List::stream)
        .filter(name -> !positional.contains(name))
        .toList();
  }

  private SearchCall.Vector vectorOf(FunctionArguments arguments) {
    boolean isExact = arguments.flag("bypass_vector_index", false);
    if (isExact && arguments.flag("fast_search", false)) {
      throw new IllegalArgumentException(
          "fast_search reads only the index, and bypass_vector_index does not read it. Give "
              + this
              + " only one of them.");
    }
    return new SearchCall.Vector(
        arguments.floats("query_vector"),
        arguments.text("vector_column"),
        arguments.text("distance_type").map(Options::metric),
        arguments.searchParameters().withStrategy(isExact ? Strategy.EXACT : Strategy.AUTO),
        arguments.get("lower_bound", Options::number).orElse(Double.NEGATIVE_INFINITY).floatValue(),
        arguments.get("upper_bound", Options::number).orElse(Double.POSITIVE_INFINITY).floatValue(),
        arguments.flag("prefilter", true));
  }

  private static SearchCall.Text textOf(FunctionArguments arguments) {
    return new SearchCall.Text(
        arguments.text(arguments.nameAmong(QUERY)).orElseThrow(() -> arguments.missing("query")),
        arguments.texts("search_columns"));
  }

  private static Page pageOf(FunctionArguments arguments) {
    int k =
        arguments
            .integer(arguments.nameAmong(K), 1, JoinRequest.MAX_K)
            .orElse(JoinRequest.DEFAULT_K);
    int offset = arguments.integer("offset", 0, JoinRequest.MAX_K).orElse(0);
    int candidates =
        arguments.integer(arguments.nameAmong(CANDIDATES), 1, JoinRequest.MAX_K).orElse(0);
    double rrfK = arguments.get("rrf_k", Options::number).orElse((double) DEFAULT_RRF_K);
    if (rrfK <= 0) {
      throw Options.invalid("rrf_k", Double.toString(rrfK), "above 0");
    }
    return new Page(offset, k, Math.max(candidates, offset + k), rrfK);
  }
}
