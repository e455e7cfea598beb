package org.lance.spark.config;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import org.lance.spark.core.knn.score.Metric;

/** Parses option values. The error for a bad value names the option and the values it accepts. */
public final class Options {
  private Options() {}

  public static int positiveInt(String name, String text) {
    return (int) integer(name, text, 1, Integer.MAX_VALUE);
  }

  public static long positiveLong(String name, String text) {
    return integer(name, text, 1, Long.MAX_VALUE);
  }

  public static long integer(String name, String text, long min, long max) {
    String digits = text.strip();
    if (digits.matches("-?\\d{1,18}")
        && Long.parseLong(digits) >= min
        && Long.parseLong(digits) <= max) {
      return Long.parseLong(digits);
    }
    throw invalid(
        name,
        text,
        max >= Integer.MAX_VALUE && !digits.matches("[1-9]\\d{9,}")
            ? "a whole number of at least " + min
            : "a whole number from " + min + " to " + max);
  }

  public static double fraction(String name, String text) {
    if (text.strip().matches("0?\\.\\d+|0|1(\\.0*)?")) {
      return Double.parseDouble(text);
    }
    throw invalid(name, text, "a number from 0 to 1");
  }

  public static double number(String name, String text) {
    if (text.strip().matches("-?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?")) {
      return Double.parseDouble(text);
    }
    throw invalid(name, text, "a number");
  }

  public static double recall(String name, String text) {
    double recall = fraction(name, text);
    if (recall == 0) {
      throw invalid(name, text, "a number above 0 and at most 1");
    }
    return recall;
  }

  public static boolean flag(String name, String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw invalid(name, text, "true or false");
    };
  }

  /** Returns the constant that the text names, ignoring case. */
  public static <E extends Enum<E>> E choice(String name, String text, Class<E> choices) {
    List<E> all = List.of(choices.getEnumConstants());
    return all.stream()
        .filter(choice -> choice.name().equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                invalid(
                    name,
                    text,
                    "one of "
                        + all.stream()
                            .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                            .collect(joining(", "))));
  }

  public static Metric metric(String text) {
    return Metric.named(text).orElseThrow(() -> invalid("metric", text, "l2, cosine or dot"));
  }

  public static IllegalArgumentException invalid(String name, String text, String expected) {
    return new IllegalArgumentException(name + " must be " + expected + ", but is '" + text + "'.");
  }
}
