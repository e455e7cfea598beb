package org.lance.spark.catalyst;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import scala.collection.immutable.List$;

/**
 * Converts between Java's and Scala's collections. Spark's {@code Seq} is a different type under
 * Scala 2.12 and 2.13, but an immutable list is a subtype of both.
 */
public final class Scala {
  private Scala() {}

  public static <T> scala.collection.immutable.List<T> list(List<? extends T> elements) {
    scala.collection.immutable.List<T> list = List$.MODULE$.empty();
    for (int i = elements.size() - 1; i >= 0; i--) {
      list = list.<T>$colon$colon(elements.get(i));
    }
    return list;
  }

  public static <T> scala.collection.immutable.List<T> listOf(T element) {
    return list(List.of(element));
  }

  public static <T> scala.collection.immutable.List<T> concat(
      List<? extends T> first, List<? extends T> second) {
    return list(Stream.<T>concat(first.stream(), second.stream()).toList());
  }

  public static <T> List<T> toJava(scala.collection.Iterable<T> elements) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<T> each = elements.iterator(); each.hasNext(); ) {
      list.add(each.next());
    }
    return list;
  }

  public static <K, V> Map<K, V> toJavaMap(scala.collection.Map<K, V> entries) {
    Map<K, V> map = new HashMap<>();
    toJava(entries).forEach(entry -> map.put(entry._1(), entry._2()));
    return map;
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    scala.collection.immutable.HashMap<K, V> map =
        scala.collection.immutable.HashMap$.MODULE$.empty();
    for (Map.Entry<K, V> entry : entries.entrySet()) {
      map = map.updated(entry.getKey(), entry.getValue());
    }
    return map;
  }

  /** Wraps a function for Catalyst's transforms. To leave a node alone, return it unchanged. */
  public static <T> scala.PartialFunction<T, T> rewrite(UnaryOperator<T> rule) {
    return new scala.runtime.AbstractPartialFunction<T, T>() {
      @Override
      public boolean isDefinedAt(T node) {
        return true;
      }

      @Override
      public T apply(T node) {
        return rule.apply(node);
      }
    };
  }

  /**
   * Calls a case class's constructor with its first arguments. Later Sparks add more, with
   * defaults.
   */
  public static <T> T withDefaults(Class<T> type, Object... first) {
    try {
      Constructor<?> constructor = type.getConstructors()[0];
      return type.cast(constructor.newInstance(completed(constructor, "apply", first)));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Spark's " + type.getName() + " is not as expected", e);
    }
  }

  /** Like {@link #withDefaults}, for a factory method of a class's companion object. */
  public static <T> T callWithDefaults(Class<T> type, String name, Object... first) {
    try {
      Method factory =
          Arrays.stream(type.getMethods())
              .filter(method -> method.getName().equals(name))
              .findAny()
              .orElseThrow(NoSuchMethodException::new);
      return type.cast(factory.invoke(null, completed(factory, name, first)));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Spark's " + type.getName() + " is not as expected", e);
    }
  }

  private static Object[] completed(Executable call, String name, Object[] first)
      throws ReflectiveOperationException {
    Object[] arguments = Arrays.copyOf(first, call.getParameterCount());
    for (int i = first.length; i < arguments.length; i++) {
      arguments[i] = call.getDeclaringClass().getMethod(name + "$default$" + (i + 1)).invoke(null);
    }
    return arguments;
  }

  /** Throws one of Spark's checked exceptions through an interface that does not declare it. */
  @SuppressWarnings("unchecked")
  public static <E extends Throwable> RuntimeException raise(Throwable failure) throws E {
    throw (E) failure;
  }
}
