function answer = find_beam(url)
% FIND_BEAM  Ask the service for a beam from MATLAB or Octave.
%   Start `thzbeam serve`, then run find_beam or find_beam('http://127.0.0.1:8000').

if nargin < 1
    url = 'http://127.0.0.1:8000';
end

% The probes, as a radio would store them: a row for each, a column for each element.
table = call([url '/profiles/airy-paper/probes/dft']);
num_elements = size(table.phases_rad, 2);

% Your radio's sweep goes here. This one is of a receiver at x = 2 m, y = 0.3 m in free space.
wavelength_m = 299792458 / 100e9;
y_m = ((1:num_elements).' - (num_elements + 1) / 2) * wavelength_m / 2;
channel = exp(-2i * pi * hypot(2, 0.3 - y_m) / wavelength_m);
iq = exp(1i * table.phases_rad) * channel;

request = struct('iq', struct('re', real(iq), 'im', imag(iq)), 'top', 3, 'include_phases', true);
answer = call([url '/airy/candidates'], request);

best = answer.candidates(1);
share = abs(exp(1i * best.phases_rad).' * channel)^2 / num_elements^2;
fprintf('angle %.1f degrees, confidence %.2f, %.0f%% of the ideal gain\n', ...
    rad2deg(best.angle_rad), answer.confidence, 100 * share);
end

function value = call(url, request)
% Through curl, since Octave's webwrite can send forms only. MATLAB's would do as well.
% The URL and the body go in a file, so that the shell never reads them.
config = tempname();
cleanup = onCleanup(@() delete(config));
file = fopen(config, 'w');
fprintf(file, 'silent\nshow-error\nfail-with-body\nnoproxy = 127.0.0.1\n');
fprintf(file, 'url = %s\n', jsonencode(url));
if nargin > 1
    fprintf(file, 'header = "Content-Type: application/json"\n');
    fprintf(file, 'data = %s\n', jsonencode(jsonencode(request)));
end
fclose(file);
[status, reply] = system(['curl --config "' config '"']);
if status ~= 0
    error('thzbeam:request', 'the request failed: %s', reply);
end
value = jsondecode(reply);
end
