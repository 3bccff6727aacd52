# Copy this into .gitlab-ci.yml, and set DIPTYCH_REPOSITORY and DIPTYCH_COMMIT among the project's variables.
goldens:
  image: rust:1.94-bookworm
  cache:
    # Change the key with the image: a binary needs the glibc that built it.
    key: diptych-bookworm-$DIPTYCH_COMMIT
    paths: [.diptych]
    when: always
  script:
    - test -x .diptych/bin/diptych || cargo install --locked --no-default-features --root .diptych --git "$DIPTYCH_REPOSITORY" --rev "$DIPTYCH_COMMIT" diptych
    - .diptych/bin/diptych test --backend cpu --asset-root "$CI_PROJECT_DIR"
  artifacts:
    when: always
    paths: [diptych-out]
    reports:
      junit: diptych-out/junit.xml
