package org.lance.spark.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.lance.namespace.errors.ErrorCode;

/** A REST catalog on loopback of fixed depth, as Glue is: every table is in the namespace db. */
final class CatalogServer implements AutoCloseable {
  record Answer(int status, Object body) {
    static Answer error(int status, ErrorCode code, String message) {
      return new Answer(status, Map.of("code", code.getCode(), "error", message));
    }
  }

  private record Table(String location, JsonNode properties) {}

  private static final ObjectMapper JSON = new ObjectMapper();

  /** As in {@code table/db$t/describe}. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  volatile Function<String, Optional<Answer>> interception = request -> Optional.empty();
  volatile Supplier<Map<String, String>> credentials = Map::of;
  volatile boolean keepsProperties = true;

  private final Map<String, Table> tables = new ConcurrentHashMap<>();
  private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
  private final String root;

  CatalogServer(String root) throws IOException {
    this.root = root;
    server.createContext("/v1", this::handle);
    server.start();
  }

  String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String request = exchange.getRequestURI().getPath().substring("/v1/".length());
      JsonNode body = JSON.readTree(exchange.getRequestBody());
      requests.add(request);
      String[] parts = request.split("/", 3);
      Answer answer =
          interception
              .apply(request)
              .orElseGet(
                  () ->
                      parts[0].equals("table")
                          ? aboutTable(parts[1], parts[2], body)
                          : aboutNamespace(parts[1], parts[2]));
      byte[] bytes = JSON.writeValueAsBytes(answer.body());
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.getResponseHeaders().set("Retry-After", "1");
      exchange.sendResponseHeaders(answer.status(), bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private Answer aboutNamespace(String id, String verb) {
    if (!id.equals("db") || verb.equals("list")) {
      return Answer.error(400, ErrorCode.INVALID_INPUT, "Expected one level");
    }
    return new Answer(200, Map.of("tables", tables.keySet()));
  }

  private Answer aboutTable(String id, String verb, JsonNode request) {
    if (!id.matches("db\\$\\w+")) {
      return Answer.error(400, ErrorCode.INVALID_INPUT, "Expected two levels");
    }
    String name = id.substring("db$".length());
    if (verb.matches("declare|register")) {
      tables.put(
          name,
          new Table(
              request.path("location").asText(root + "/" + name + ".lance"),
              request.path("properties")));
    }
    if (verb.equals("rename") && tables.containsKey(name)) {
      tables.put(request.path("new_table_name").asText(), tables.remove(name));
      return new Answer(200, Map.of());
    }
    Table table = verb.matches("drop|deregister") ? tables.remove(name) : tables.get(name);
    if (table == null) {
      return Answer.error(404, ErrorCode.TABLE_NOT_FOUND, name);
    }
    return new Answer(
        200,
        Map.of(
            "location", table.location(),
            "properties",
                keepsProperties && table.properties().isObject() ? table.properties() : Map.of(),
            "storage_options",
                request.path("vend_credentials").asBoolean() ? credentials.get() : Map.of()));
  }
}
