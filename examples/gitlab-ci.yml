# Copy this into .gitlab-ci.yml, and set these among the project's variables:
#   DIPTYCH_REPOSITORY  the address of Diptych's repository
#   DIPTYCH_VERSION     a release, such as 1.2.3
#   DIPTYCH_SHA256      the hash of its diptych-Linux-X64.tar.gz, from its SHA256SUMS
# To build from source instead, set DIPTYCH_COMMIT in place of the last two.
.goldens:
  script:
    - .diptych/bin/diptych test --backend cpu --asset-root "$CI_PROJECT_DIR"
  artifacts:
    when: always
    paths: [diptych-out]
    reports:
      junit: diptych-out/junit.xml

goldens:
  extends: .goldens
  rules:
    - if: $DIPTYCH_COMMIT == null || $DIPTYCH_COMMIT == ""
  image: buildpack-deps:bookworm-curl
  before_script:
    - mkdir -p .diptych/bin
    - curl --fail --silent --show-error --location --output .diptych/release.tar.gz "${DIPTYCH_REPOSITORY%.git}/releases/download/v$DIPTYCH_VERSION/diptych-Linux-X64.tar.gz"
    - echo "$DIPTYCH_SHA256  .diptych/release.tar.gz" | sha256sum --check --strict
    - tar xzf .diptych/release.tar.gz -C .diptych/bin

goldens-from-source:
  extends: .goldens
  rules:
    - if: $DIPTYCH_COMMIT
  image: rust:1.94-bookworm
  cache:
    # Change the key with the image: a binary needs the glibc that built it.
    key: diptych-bookworm-$DIPTYCH_COMMIT
    paths: [.diptych]
    when: always
  before_script:
    - test -x .diptych/bin/diptych || cargo install --locked --no-default-features --root .diptych --git "$DIPTYCH_REPOSITORY" --rev "$DIPTYCH_COMMIT" diptych
