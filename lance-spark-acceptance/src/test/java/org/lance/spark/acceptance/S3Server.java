package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.lance.spark.testing.Child;

/** SeaweedFS on loopback, with a bucket {@code tables}. It can be killed and started again. */
final class S3Server implements AutoCloseable {
  static final String KEY = "AKIDLANCETESTS";
  static final String SECRET = "n0t-for-any-log";

  private static final List<String> PORTS =
      List.of(
          "master.port",
          "master.port.grpc",
          "volume.port",
          "volume.port.grpc",
          "filer.port",
          "filer.port.grpc",
          "s3.port",
          "s3.port.grpc");

  private final Path folder;
  private final Map<String, Integer> ports = new HashMap<>();
  private Child server;

  S3Server(Path folder) throws Exception {
    this.folder = folder;
    List<ServerSocket> free = new ArrayList<>();
    for (String name : PORTS) {
      free.add(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
      ports.put(name, free.get(free.size() - 1).getLocalPort());
    }
    for (ServerSocket socket : free) {
      socket.close();
    }
    Files.writeString(
        folder.resolve("s3.json"),
        """
        {"identities": [{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
          "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
        """
            .formatted(KEY, SECRET));
    start();
  }

  /** Lance's storage options. With fewer, its client would look for a cloud's metadata service. */
  static Map<String, String> options(int port) {
    return Map.of(
        "endpoint",
        "http://127.0.0.1:" + port,
        "allow_http",
        "true",
        "access_key_id",
        KEY,
        "secret_access_key",
        SECRET,
        "region",
        "us-east-1");
  }

  int port() {
    return ports.get("s3.port");
  }

  void start() throws Exception {
    List<Object> command =
        new ArrayList<>(
            List.of(
                Programs.home("seaweedfs").resolve("bin/weed"),
                "server",
                "-dir=" + folder,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=100",
                "-s3",
                "-s3.port.iceberg=0",
                "-s3.config=" + folder.resolve("s3.json")));
    ports.forEach((name, port) -> command.add("-" + name + "=" + port));
    server = new Child(folder, Map.of(), command);
    Programs.await(
        "SeaweedFS",
        () -> {
          assertThat(server.isAlive()).as(server.output()).isTrue();
          return answers("s3.port", "GET", "/healthz")
              && answers("filer.port", "PUT", "/buckets/tables/ready");
        });
  }

  private boolean answers(String port, String method, String path) throws IOException {
    HttpURLConnection request =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + ports.get(port) + path).toURL().openConnection();
    try {
      request.setRequestMethod(method);
      if (method.equals("PUT")) {
        request.setDoOutput(true);
        request.getOutputStream().write(1);
      }
      return request.getResponseCode() < 300;
    } catch (IOException notYet) {
      return false;
    } finally {
      request.disconnect();
    }
  }

  @Override
  public void close() {
    server.close();
  }
}
