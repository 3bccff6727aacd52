//! `diptych furnace`.

use crate::project::Project;

crate::tests! {
    Nothing a_built_in_material_makes_no_light,
    Nothing each_fault_of_a_users_material_is_found,
    Gpu both_paths_measure_the_same,
}

fn light(body: &str) -> String {
    format!(
        "fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f {{\nlet cosine = dot(point.normal, to_light);\nreturn {body}; }}"
    )
}

/// The least and the greatest value of the first material.
fn range(result: &serde_json::Value, key: &str) -> [f64; 2] {
    let values =
        result["materials"][0]["readings"].as_array().unwrap().iter().map(|reading| reading[key].as_f64().unwrap());
    [values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max)]
}

fn a_built_in_material_makes_no_light() {
    let project = Project::new();
    project.run("furnace").prints(&["roughness", "80°", "it makes no light"]);
    assert!(image::open(project.path("diptych-out/furnace.png")).is_ok());
    let metal = project.json("furnace --set material.metallic=1");
    assert!(
        range(&metal, "albedo").iter().all(|albedo| (albedo - 1.0).abs() < 0.005)
            && range(&metal, "reciprocity")[1] < 0.01
    );
    let matte = project.json("furnace --set material.specular=0 --set material.base_color=[0.5,0.2,0.2]");
    assert!(range(&matte, "albedo").iter().all(|albedo| (albedo - 0.5).abs() < 0.001));
    project.write("a.scene.toml", "[[object]]\nshape = 'box'\nmaterial.unlit = true");
    project.expect(2, "furnace a.scene.toml").says(&["no lit material"]);
}

fn each_fault_of_a_users_material_is_found() {
    let project = Project::new();
    let measure = |status, shader: &str| {
        project.write("a.wgsl", shader);
        project.expect(status, "furnace a.wgsl --json").json()
    };
    // Lambert's lobe without its π.
    let [least, most] = range(&measure(1, &light("vec3f(max(cosine, 0))")), "albedo");
    assert!(least > 3.0 && most < 3.3, "{least} {most}");
    assert!(range(&measure(0, &light("vec3f(max(cosine, 0) * cosine / 4)")), "reciprocity")[1] > 0.5);
    let negative = measure(0, &light("vec3f(cosine - 0.5) / 4"));
    assert!(range(&negative, "negative")[1] > 0.1 && range(&negative, "nan")[1] == 0.0);
    let nan = measure(0, &light("standard * sqrt(cosine - 0.5)"));
    assert!(range(&nan, "nan")[1] > 0.1 && nan["warnings"][0].as_str().unwrap().contains("a.wgsl:3"));
    measure(1, &light("standard / select(1.0, point.roughness * 0, cosine < 0.02)"));
    measure(1, &light("standard * sqrt(point.roughness - 5)"));
    let bright = "fn environment(point: SurfacePoint, arriving: Lobes, standard: Lobes) -> Lobes { return arriving; }";
    assert_eq!(range(&measure(1, bright), "environment"), [2.0; 2]);
}

fn both_paths_measure_the_same() {
    let project = Project::new();
    project.write("a.wgsl", light("standard * cosine"));
    assert_eq!(project.json("furnace a.wgsl --backend gpu"), project.json("furnace a.wgsl"));
}
