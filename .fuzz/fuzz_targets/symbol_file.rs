//! Parsing a symbol file never panics, and every address that it defines has a name.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(table) = tenliner::debug::parse_symbol_file(text) {
        assert!(table.addresses().values().all(|&address| table.find_name(address).is_some()));
    }
});
