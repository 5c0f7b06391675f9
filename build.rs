//! Sets `cfg(vector_kernels)` where the compiler vectorises loops, at `opt-level` 2 and 3. Elsewhere a copy of each
//! kernel for each instruction set would only make the build slower and larger.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vector_kernels)");
    if matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("2" | "3")) {
        println!("cargo::rustc-cfg=vector_kernels");
    }
}
