package org.lance.spark.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.BiFunction;

/** The options of a statement or of a function, by their names in lower case. */
public record NamedOptions(Map<String, String> values) {
  public NamedOptions {
    values = Map.copyOf(values);
  }

  /**
   * Rejects any unknown option. {@code owner} is the subject of the error message, as in "VACUUM
   * has no option".
   */
  public void requireKnown(String owner, List<String> known) {
    for (String option : new TreeSet<>(values.keySet())) {
      if (!known.contains(option)) {
        throw new IllegalArgumentException(
            owner
                + " has no option '"
                + option
                + "'. It takes "
                + (known.isEmpty() ? "none" : String.join(", ", known))
                + ".");
      }
    }
  }

  public <T> Optional<T> get(String name, BiFunction<String, String, T> parser) {
    return Optional.ofNullable(values.get(name)).map(text -> parser.apply(name, text));
  }

  public Optional<Integer> integer(String name, int min, int max) {
    return get(name, (key, text) -> (int) Options.integer(key, text, min, max));
  }

  public boolean flag(String name, boolean otherwise) {
    return get(name, Options::flag).orElse(otherwise);
  }

  public <E extends Enum<E>> Optional<E> choice(String name, Class<E> choices) {
    return get(name, (key, text) -> Options.choice(key, text, choices));
  }
}
