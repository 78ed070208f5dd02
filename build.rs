fn main() {
    // Cargo does not see the files that `include_dir!` reads.
    println!("cargo::rerun-if-changed=data");
    println!("cargo::rerun-if-changed=queries");
}
