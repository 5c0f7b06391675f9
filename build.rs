//! Sets `cfg(vector_kernels)` where the compiler vectorises loops. Below that, a copy of each kernel for each
//! instruction set would only triple the time that debug builds take.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vector_kernels)");
    if !matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("0" | "1")) {
        println!("cargo::rustc-cfg=vector_kernels");
    }
}
