const select = document.querySelector("[name=time_zone]");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (select?.value === "UTC" && [...select.options].some((option) => option.value === zone)) select.value = zone;

const address = document.querySelector("[name=url]");
if (address) address.value ||= location.origin;
