package org.lance.spark.core.store.schema;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.lance.spark.core.predicate.ColumnPath;

/** Validates column names, and quotes them in the way that each Lance API expects. */
public final class LanceNames {
  private static final Set<String> RESERVED =
      Set.of(
          Columns.ROW_ID,
          Columns.ROW_ADDRESS,
          Columns.FRAGMENT_ID,
          "_rowoffset",
          Columns.CREATED_AT,
          Columns.UPDATED_AT);
  private static final Pattern PLAIN = Pattern.compile("[\\p{IsAlphabetic}\\p{N}_]+");

  private LanceNames() {}

  /** Refuses a top-level name that Lance would store but could not read back by name. */
  public static void requireStorable(String name) {
    if (name.isEmpty()
        || name.equals("*")
        || name.contains(".")
        || !isQuotable(name)
        || RESERVED.contains(name.toLowerCase(Locale.ROOT))) {
      throw new IllegalArgumentException(
          "Lance cannot store a column named '"
              + name
              + "'. Rename it: a name must not be empty or *, contain a dot,"
              + " a backtick or a character outside the Basic Multilingual Plane, or be one of "
              + new TreeSet<>(RESERVED)
              + ".");
    }
  }

  /** Whether a name can be used in a Lance filter or projection. */
  public static boolean isQuotable(String name) {
    return name.chars().noneMatch(c -> c == '`' || c == 0 || Character.isSurrogate((char) c));
  }

  /**
   * Quotes a path for a filter. Backticks make a name case-sensitive, whereas double quotes would
   * make it a string literal.
   */
  public static String inFilter(ColumnPath path) {
    return path.names().stream().map(name -> '`' + name + '`').collect(joining("."));
  }

  /**
   * Spells a path for a projection. A top-level name is left unquoted, because Lance would keep the
   * quotes in the name of the result column.
   */
  public static String inProjection(ColumnPath path) {
    return path.isNested() ? inFilter(path) : path.root();
  }

  /**
   * Spells a path for Lance's index APIs, quoting only the names that need it. With any other
   * quoting, those APIs silently find nothing.
   */
  public static String inIndexCall(ColumnPath path) {
    return path.names().stream()
        .map(name -> PLAIN.matcher(name).matches() ? name : '`' + name + '`')
        .collect(joining("."));
  }
}
