"""Jazzer harnesses for published Java packages."""

from functools import partial
from pathlib import Path

from .own_engines import Alone, Subject
from .workspace import check

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>bench</groupId><artifactId>subject</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency>
      <groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId><artifactId>jazzer</artifactId>
      <version>0.30.0</version>
    </dependency>
  </dependencies>
</project>
"""
HARNESS = """public class Harness {{
  public static void fuzzerTestOneInput(byte[] data) {{
    java.io.Reader text = new java.io.StringReader(new String(data));
    try {{
      {call};
    }} catch (RuntimeException | StackOverflowError refused) {{}}
  }}
}}
"""
SECONDS = 40  # on one core, Jazzer needs up to half of that to start
SOURCE = "src/test/java/Harness.java"
PACKAGES = {
    "gson": ("com.google.code.gson", "2.11.0", "com.google.gson.JsonParser.parseReader(text)"),
    "snakeyaml": ("org.yaml", "2.2", "new org.yaml.snakeyaml.Yaml().compose(text)"),
}
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def _prepare(name: str, project: Path) -> Alone:
    group, version, call = PACKAGES[name]
    (project / "pom.xml").write_text(POM.format(group=group, name=name, version=version))
    (project / SOURCE).parent.mkdir(parents=True)
    (project / SOURCE).write_text(HARNESS.format(call=call))
    (project / ".gitignore").write_text("target\ncache\nstate-*\n")
    (project / "fuzzgate.yaml").write_text(f"targets:\n  subject: {{java: {SOURCE}}}\n")
    check(["git", "init", "-q"], cwd=project)
    check(["mvn", "-B", "-q", "test-compile", COPY_JARS], cwd=project)
    # The JVM gets the flags that bear on its speed under fuzzgate.
    flags = [
        "-ea",
        "-XX:+UseSerialGC",
        "-XX:+CriticalJNINatives",
        "-XX:-OmitStackTraceInFastThrow",
    ]
    jazzer = [
        "-cp",
        "target/test-classes:target/dependency/*",
        "com.code_intelligence.jazzer.Jazzer",
    ]
    return Alone(["java", *flags, *jazzer, "--target_class=Harness"])


SUBJECTS = [Subject(name, "Java", "Jazzer", partial(_prepare, name), SECONDS) for name in PACKAGES]
