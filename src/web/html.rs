//! Escaping for HTML. All text from a source passes through one of these functions.

/// Escapes `text` for an element's content or a quoted attribute.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// Formats `value` for a `<script type="application/json">` element, which `</script>` in a string would end.
pub fn format_embedded_json(value: &serde_json::Value) -> String {
    value.to_string().replace('<', "\\u003c")
}
