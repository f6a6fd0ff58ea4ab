import kafka.Kafka;
import kafka.tools.StorageTool;

/** Formats a broker's folder and runs the broker, in one JVM. Arguments: properties file, cluster ID. */
public final class Broker {
  private Broker() {}

  public static void main(String[] args) {
    String[] format = {"format", "--ignore-formatted", "--config", args[0], "--cluster-id", args[1]};
    if (StorageTool.execute(format, System.out) != 0) {
      System.exit(1);
    }
    Kafka.main(new String[] {args[0]});
  }
}
