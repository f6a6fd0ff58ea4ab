{{- /* weir's configuration: gateway.config, and what only the chart knows. */ -}}
{{- define "weir.config" -}}
{{- $gateway := .Values.gateway -}}
{{- $config := deepCopy $gateway.config -}}
{{- if not ($config.upstream).bootstrap -}}
{{- fail "set gateway.config.upstream.bootstrap to your brokers, or set gateway.enabled to false" -}}
{{- end -}}
{{- if or (hasKey $config "admin") (hasKey $config "drain") -}}
{{- fail "remove admin and drain from gateway.config: the chart sets them, the second from gateway.drain" -}}
{{- end -}}
{{- $listeners := $config.listen | default dict -}}
{{- if not (kindIs "slice" $listeners) }}{{ $listeners = list $listeners }}{{ end -}}
{{- range $listeners -}}
{{- $_ := set . "address" (.address | default "0.0.0.0:19092") -}}
{{- if not (regexMatch `^(0\.0\.0\.0|\[::\])?:[1-9][0-9]*$` (toString .address)) -}}
{{- fail (printf "gateway.config.listen: the Service cannot reach %v; write 0.0.0.0:PORT" .address) -}}
{{- end -}}
{{- if not (or .broker_count (include "weir.bySNI" .)) -}}
{{- fail "set gateway.config.listen.broker_count: the Service needs a port for each broker ID, from first_broker_id (default 0) to the highest" -}}
{{- end -}}
{{- if and (not .advertise) (or (include "weir.bySNI" .) (ne $gateway.service.type "ClusterIP")) -}}
{{- fail "set gateway.config.listen.advertise to the gateway's name in your DNS: sni and a LoadBalancer need one" -}}
{{- end -}}
{{- $_ := set . "advertise" (.advertise | default (printf "%s.%s.svc" (include "weir.name" $) $.Release.Namespace)) -}}
{{- end -}}
{{- $_ := set $config "listen" $listeners -}}
{{- $_ := set $config "admin" (dict "address" (print "0.0.0.0:" (include "weir.adminPort" .))) -}}
{{- $_ := set $config "drain" (dict "delay" (print $gateway.drain.delaySeconds "s") "timeout" (print $gateway.drain.timeoutSeconds "s")) -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "weir.adminPort" }}19080{{ end -}}

{{- define "weir.bySNI" }}{{ if eq (lower (.routing | default "")) "sni" }}true{{ end }}{{ end -}}

{{- /* Every port that clients connect to, with spaces between. */ -}}
{{- define "weir.ports" -}}
{{- $ports := list -}}
{{- range (include "weir.config" . | fromYaml).listen -}}
{{- $first := regexFind `[0-9]+$` .address | int -}}
{{- $brokers := ternary 0 (int .broker_count) (include "weir.bySNI" . | empty | not) -}}
{{- $ports = concat $ports (untilStep $first (add $first 1 $brokers | int) 1) -}}
{{- end -}}
{{- $all := append $ports (include "weir.adminPort" . | int) -}}
{{- if ne (len $all) (len (uniq $all)) -}}
{{- fail (printf "gateway.config.listen: these ports overlap: %v; the last is for probes, and each listener takes 1 + broker_count" $all) -}}
{{- end -}}
{{- join " " $ports -}}
{{- end -}}
